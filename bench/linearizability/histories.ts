/** The histories to measure on. Each function returns paths, or none after saying why. */
import { spawnSync } from 'node:child_process';
import { appendFileSync, existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Random } from '../../model/random.ts';
import { inserts } from '../../workloads/list/index.ts';
import { registers } from '../../workloads/register/index.ts';
import { oneRegister, simulate } from '../../test/support/histories.ts';

const RECORDED_ROUNDS = 3;
const LINES_A_WRITE = 10_000;

/** As in a round on five members. */
const PROCESSES = 10;
const TIMEOUTS = 0.01;
const REQUEST_MS = 1000;

export const WORKLOADS = {
  kv: registers().generator,
  'kv on one key': oneRegister,
  inserts: inserts.generator,
};

export function simulated(folder: string, name: keyof typeof WORKLOADS, operations: number): string[] {
  const path = join(folder, `${name} ${operations}.jsonl`);
  if (existsSync(path)) return [path];
  const random = new Random(1);
  const workload = WORKLOADS[name]('k', random, REQUEST_MS);
  const lines: string[] = [];
  let ms = 0;
  for (const event of simulate(random, { operations, processes: PROCESSES, timeouts: TIMEOUTS, workload })) {
    const line = { ...event, node: `n${(Number(event.process) % 5) + 1}`, ms: ++ms / 8 };
    if (lines.push(`${JSON.stringify(line)}\n`) >= LINES_A_WRITE) {
      appendFileSync(path, lines.splice(0).join(''));
    }
  }
  appendFileSync(path, lines.join(''));
  return [path];
}

export function recorded(folder: string): string[] {
  const flags = [
    '--compose',
    'examples/etcd/cluster.yml',
    '--faults',
    'examples/faults.yml',
    '--runtime',
    'local',
  ];
  const paths: string[] = [];
  for (let round = 1; round <= RECORDED_ROUNDS; round++) {
    const out = join(folder, `round-${round}`);
    const { status, stdout, stderr } = spawnSync(process.execPath, [
      'dist/cli/main.js',
      'run',
      ...flags,
      '--out',
      out,
    ]);
    if (status !== 0) {
      console.log(`skipped a recorded round, which did not pass:\n${stdout}${stderr}`);
      break;
    }
    paths.push(join(out, 'history.jsonl'));
  }
  return paths;
}

export function shared(prefix: string): string[] {
  const folder = join(process.env.SHARED ?? '../shared', 'histories');
  if (!existsSync(folder)) console.log(`skipped ${prefix}*, since there is no ${folder}`);
  const names = existsSync(folder) ? readdirSync(folder) : [];
  return names.filter((name) => name.startsWith(prefix)).map((name) => join(folder, name));
}
