/** Times our checker on history files: contender PASSES FILE... It prints one line of JSON a pass. */
import { readLines } from '../../campaign/store/read-lines.ts';
import { parseJsonEvent } from '../../checker/history/json.ts';
import { DEFAULT_SEARCH_BYTES, DEFAULT_TIME_LIMIT_MS } from '../../checker/linearizability/index.ts';
import { decideKeys } from '../../checker/linearizability/keys.ts';
import { Operations } from '../../checker/linearizability/operations.ts';

export interface Cost {
  wallMs: number;
  cpuMs: number;
}

export interface Pass {
  readonly read: Cost;
  readonly decide: Cost;
  readonly verdicts: string[];
}

/** Starts a stopwatch, and returns what stops it. */
function charge(total: Cost): () => void {
  const began = performance.now();
  const spent = process.cpuUsage();
  return () => {
    const { user, system } = process.cpuUsage(spent);
    total.wallMs += performance.now() - began;
    total.cpuMs += (user + system) / 1000;
  };
}

async function judge(path: string, pass: Pass): Promise<void> {
  const endReading = charge(pass.read);
  const operations = new Operations();
  await readLines(path, (text, line) => operations.add(parseJsonEvent(text), line));
  operations.end();
  endReading();

  const endDeciding = charge(pass.decide);
  const limits = { bytes: DEFAULT_SEARCH_BYTES, deadline: performance.now() + DEFAULT_TIME_LIMIT_MS };
  const { violated, undecided } = decideKeys(operations, limits, () => []);
  endDeciding();
  pass.verdicts.push(violated.length > 0 ? 'fail' : undecided.size > 0 ? 'unknown' : 'pass');
}

const [passes, ...paths] = process.argv.slice(2);
for (let count = 0; count < Number(passes); count++) {
  const pass: Pass = { read: { wallMs: 0, cpuMs: 0 }, decide: { wallMs: 0, cpuMs: 0 }, verdicts: [] };
  for (const path of paths) await judge(path, pass);
  console.log(JSON.stringify(pass));
}
