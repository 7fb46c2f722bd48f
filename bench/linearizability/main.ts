/** Our checker beside Porcupine, and how it scales. With --cpu, times are CPU time, which suits a busy machine. */
import assert from 'node:assert';
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import type { Pass } from './contender.ts';
import { recorded, shared, simulated, WORKLOADS } from './histories.ts';

const { values: flags } = parseArgs({ options: { cpu: { type: 'boolean' } } });
const clock = flags.cpu ? 'cpuMs' : 'wallMs';
const folder = mkdtempSync(join(tmpdir(), 'conan-bench-'));

const OURS = [process.execPath, join(import.meta.dirname, 'contender.mjs')];
const PORCUPINE = [join(folder, 'porcupine')];

interface Timing {
  /** Reading and deciding, in the first pass of a new process. */
  readonly coldMs: number;
  /** Deciding alone, in the best pass. */
  readonly warmMs: number;
  readonly verdicts: readonly string[];
}

/** Returns the cause, if there is no verdict on some file. */
function time([program = '', ...args]: readonly string[], passes: number, paths: string[]): Timing | string {
  const { status, stdout, stderr } = spawnSync(program, [...args, `${passes}`, ...paths], {
    encoding: 'utf8',
  });
  if (status !== 0) return stderr.trim();
  const all = stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line) as Pass);
  const [{ read, decide, verdicts }] = all as [Pass];
  if (verdicts.includes('unknown')) return 'undecided in 60 s';
  const warmMs = Math.min(...all.map((pass) => pass.decide[clock]));
  return { coldMs: read[clock] + decide[clock], warmMs, verdicts };
}

function timeOurs(passes: number, paths: string[]): Timing {
  const timing = time(OURS, passes, paths);
  if (typeof timing === 'string') throw new Error(`our checker failed on ${paths.join(', ')}: ${timing}`);
  return timing;
}

function compare(name: string, passes: number, paths: string[]): void {
  if (paths.length === 0) return;
  const ours = timeOurs(passes, paths);
  const theirs = time(PORCUPINE, passes, paths);
  if (typeof theirs !== 'string') {
    assert.deepEqual(ours.verdicts, theirs.verdicts, `the verdicts differ on ${name}`);
  }
  const cells = (['coldMs', 'warmMs'] as const).map((figure) =>
    typeof theirs === 'string'
      ? `${ours[figure].toFixed(1)} ms; Porcupine ${theirs}`
      : `${(ours[figure] / theirs[figure]).toPrecision(2)} (${ours[figure].toFixed(1)} / ${theirs[figure].toFixed(1)} ms)`,
  );
  printRow(name, ...cells);
}

function scale(name: keyof typeof WORKLOADS): void {
  const [short, long] = [simulated(folder, name, 100_000), simulated(folder, name, 1_000_000)];
  const [shortMs, longMs] = [timeOurs(1, short).coldMs, timeOurs(1, long).coldMs];
  const ratio = `${(longMs / shortMs).toFixed(1)} (${longMs.toFixed(0)} / ${shortMs.toFixed(0)} ms)`;
  printRow(name, ratio, `${peakMegabytes(long)} MB`);
}

/** Of a whole process that calls the library's `check`. */
function peakMegabytes(paths: string[]): number {
  const script = `
    const { check } = await import('conan-proxy');
    const { verdict, history } = await check({ file: process.argv[1] });
    console.log(JSON.stringify([verdict !== 'fail' && history !== undefined, process.resourceUsage().maxRSS]));`;
  const output = execFileSync(process.execPath, ['--input-type=module', '-e', script, ...paths]);
  const [wasChecked, kibibytes] = JSON.parse(output.toString()) as [boolean, number];
  // Nobody reads the list of `inserts`, so that history is `unknown` at best.
  assert(wasChecked, `${paths.join()} failed, or was not checked to its end`);
  return Math.round((kibibytes * 1024) / 1e6);
}

function printRow(...cells: string[]): void {
  console.log(
    cells
      .map((cell) => cell.padEnd(40))
      .join(' ')
      .trimEnd(),
  );
}

try {
  execFileSync('go', ['-C', 'bench/linearizability/porcupine', 'build', '-o', ...PORCUPINE], {
    stdio: 'inherit',
  });
  console.log(`Our ${flags.cpu ? 'CPU' : 'elapsed'} time over Porcupine's: below 1, we are ahead.`);
  printRow('histories', 'reading and deciding, cold', 'deciding alone, warm');
  compare('kv, recorded on etcd under faults', 100, recorded(folder));
  compare('kv, simulated, 100,000', 5, simulated(folder, 'kv', 100_000));
  compare('kv, simulated, 1,000,000', 2, simulated(folder, 'kv', 1_000_000));
  compare('kv on one key, simulated, 500', 100, simulated(folder, 'kv on one key', 500));
  compare('kv on one key, simulated, 100,000', 2, simulated(folder, 'kv on one key', 100_000));
  compare('shared: Jepsen on etcd', 10, shared('jepsen-etcd-'));
  compare('shared: key-value service', 10, shared('kv-'));

  console.log('\nOurs alone, reading and deciding.');
  printRow('workload', 'time for 1,000,000 over 100,000', 'peak memory for 1,000,000');
  for (const name of Object.keys(WORKLOADS)) scale(name as keyof typeof WORKLOADS);
} finally {
  rmSync(folder, { recursive: true });
}
