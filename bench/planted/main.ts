/** Proves planted mistakes: each one's sequence fails with it, and passes without. No mistake shows without faults. */
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { stringify } from 'yaml';
import type { ReplaySummary } from '../../campaign/findings/replaying.ts';
import { printRow } from '../support/figures.ts';
import { resultOf } from '../support/result-of.ts';
import { readMistake, type Mistake } from './mistake.ts';
import { plant, type Planted } from './plant.ts';

const { values, positionals: files } = parseArgs({
  allowPositionals: true,
  options: { times: { type: 'string', default: '3' } },
});

function replay(
  { flags, env }: Planted,
  sequence: Mistake['proof'],
  times: string,
  out: string,
): Promise<ReplaySummary> {
  writeFileSync(`${out}.yml`, stringify({ version: 1, ...sequence }));
  return resultOf(
    ['replay', `${out}.yml`, ...flags, '--runtime', 'local', '--times', times, '--out', out],
    env,
  );
}

printRow('rounds that failed', 'with it', 'without it', 'with no faults');
for (const { name, host, edits, proof } of files.map(readMistake)) {
  const scratch = mkdtempSync(join(tmpdir(), 'conan-bench-'));
  const summaries = [
    await replay(plant(host, edits), proof, values.times, join(scratch, 'with')),
    await replay(plant(host, []), proof, values.times, join(scratch, 'without')),
    await replay(plant(host, edits), { fast: proof.fast, steps: [] }, '1', join(scratch, 'no-faults')),
  ];
  printRow(name.slice(0, 30), ...summaries.map(({ reproduced, judged }) => `${reproduced} of ${judged}`));
  const [planted, ...controls] = summaries;
  if (
    2 * (planted?.reproduced ?? 0) > Number(values.times) &&
    controls.every(({ verdict }) => verdict === 'pass')
  ) {
    rmSync(scratch, { recursive: true });
  } else {
    console.log(`${name} is not proved; see ${scratch}`);
    process.exitCode = 1;
  }
}
