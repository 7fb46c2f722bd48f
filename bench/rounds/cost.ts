/** A fault-free round of the etcd example beside the bare cluster. The contenders take turns, so all meet the same machine. */
import assert from 'node:assert';
import { spawn, spawnSync } from 'node:child_process';
import { mkdtempSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { pairs } from 'd3-array';
import type * as Preparing from '../../api/prepare.ts';
import { median, printRow, rotated } from '../support/figures.ts';
import { runBare } from './bare.ts';

// It finds files beside its own, so it cannot be bundled.
const { prepare } = (await import(resolve('dist/api/prepare.js'))) as typeof Preparing;

const COMPOSE = 'examples/etcd/cluster.yml';
const IMAGE = 'conan-proxy-bench/etcd:local';

/** The first rounds also compile the code, and on Docker go through Compose. */
const WARM_UP_ROUNDS = 3;
const ROUNDS_A_TURN = WARM_UP_ROUNDS + 8;

/** Runs one turn's rounds, and gives the time at which each ended. */
type Contender = readonly [name: string, run: () => Promise<number[]>];

export async function measureCost(turns: number, scratch: string): Promise<void> {
  const { cluster } = await prepare({ compose: [COMPOSE], runtime: 'local' });
  const bare = async (): Promise<number[]> => {
    const endsMs: number[] = [];
    while (endsMs.length < ROUNDS_A_TURN) {
      await runBare(cluster, endsMs.length, join(scratch, 'bare'));
      endsMs.push(performance.now());
    }
    return endsMs;
  };
  const contenders = [
    ['bare', bare] as const,
    ...runtimes().map((name): Contender => [name, () => replay(name, scratch)]),
  ];

  const times = new Map(contenders.map(([name]): [string, number[]] => [name, []]));
  for (let turn = 0; turn < turns; turn++) {
    for (const [name, run] of rotated<Contender>(contenders, turn)) {
      times
        .get(name)
        ?.push(...pairs((await run()).slice(WARM_UP_ROUNDS - 1), (began, ended) => ended - began));
    }
  }
  const bareMs = median(times.get('bare') ?? []);
  printRow('a round', 'median ms', 'over bare');
  for (const [name, ms] of times) printRow(name, median(ms).toFixed(0), (median(ms) / bareMs).toFixed(2));
}

function runtimes(): string[] {
  if (spawnSync('scripts/image-of', [IMAGE, 'etcd']).status === 0) return ['local', 'docker'];
  console.log(
    'skipped docker, since no engine answers: try scripts/private-engine npm run bench -- rounds cost',
  );
  return ['local'];
}

async function replay(runtime: string, scratch: string): Promise<number[]> {
  const folder = mkdtempSync(join(scratch, runtime));
  const file = join(folder, 'no-faults.yml');
  writeFileSync(file, 'version: 1\nworkload: kv\nsteps: []\n');
  const flags = ['--compose', COMPOSE, '--runtime', runtime, '--times', String(ROUNDS_A_TURN), '--json'];
  const { stdout } = spawn(
    process.execPath,
    ['dist/cli/main.js', 'replay', file, ...flags, '--out', join(folder, 'out')],
    {
      env: { ...process.env, ETCD_IMAGE: IMAGE },
      stdio: ['ignore', 'pipe', 'ignore'],
    },
  );
  const endsMs: number[] = [];
  for await (const line of createInterface({ input: stdout })) {
    const { kind, verdict } = JSON.parse(line) as { kind: string; verdict?: string };
    if (kind === 'result' && verdict === 'pass') endsMs.push(performance.now());
  }
  assert.equal(endsMs.length, ROUNDS_A_TURN, `not all rounds passed on ${runtime}`);
  return endsMs;
}
