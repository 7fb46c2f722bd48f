/** A fault-free round of the etcd example beside the bare cluster. The contenders take turns, so all meet the same machine. */
import assert from 'node:assert';
import { spawnSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { ClusterOptions } from '../../api/options.ts';
import type { Harness } from '../../campaign/round/harness.ts';
import { saveData, startingFrom } from '../../runtime/data/saved-data.ts';
import { runBare } from './bare.ts';
import { median, printRow } from '../support/figures.ts';

// These find the agent beside their own files, so they cannot be bundled.
const { launch, prepare }: typeof import('../../api/prepare.ts') = await import(
  resolve('dist/api/prepare.js')
);
const { ClusterRun }: typeof import('../../campaign/round/cluster-run.ts') = await import(
  resolve('dist/campaign/round/cluster-run.js')
);
const { runRound }: typeof import('../../campaign/round/round.ts') = await import(
  resolve('dist/campaign/round/round.js')
);

const compose = ['examples/etcd/cluster.yml'];
const IMAGE = 'conan-proxy-bench/etcd:local';

/** The first rounds also compile the code, and on Docker go through Compose. */
const WARM_UP_TURNS = 2;

interface Setup extends ClusterOptions {
  readonly name: string;
  readonly isRestored?: boolean;
}

type Contenders = ReadonlyMap<string, (seed: number) => Promise<void>>;

export async function measureCost(turns: number, folder: string): Promise<void> {
  const saved = join(folder, 'saved');
  const founded = await prepare({ compose, runtime: 'local', out: join(folder, 'founded') });
  await launch(founded, {}, (harness, { path }) => saveFounded(harness, path, saved));

  const open = async ([setup, ...rest]: readonly Setup[], contenders: Contenders): Promise<void> => {
    if (!setup) return compare(contenders, turns);
    const prepared = await prepare({ ...setup, compose, out: join(folder, setup.name) });
    const cluster = setup.isRestored ? startingFrom(prepared.cluster, saved) : prepared.cluster;
    return launch({ ...prepared, cluster }, {}, (harness, { path }) =>
      open(
        rest,
        new Map([...contenders, [setup.name, (seed) => passRound(harness, seed, join(path, 'round'))]]),
      ),
    );
  };
  await open(setups(), new Map([['bare', (seed) => runBare(founded.cluster, seed, join(folder, 'bare'))]]));
}

function setups(): Setup[] {
  const local: Setup[] = [
    { name: 'local', runtime: 'local' },
    { name: 'local, --in-memory', runtime: 'local', inMemory: true },
    { name: 'local, from saved data', runtime: 'local', isRestored: true },
  ];
  if (spawnSync('scripts/image-of', [IMAGE, 'etcd']).status !== 0) {
    console.log(
      'skipped docker, since no engine answers: try scripts/private-engine npm run bench -- rounds',
    );
    return local;
  }
  process.env.ETCD_IMAGE = IMAGE;
  return [...local, { name: 'docker', runtime: 'docker' }];
}

async function saveFounded(harness: Harness, path: string, saved: string): Promise<void> {
  const run = new ClusterRun(harness, path, { sequence: [], endsAtCrash: true });
  const { harnessError } = await run.drive(async (agent): Promise<undefined> => {
    await run.start();
    await agent.awaitReady({ workload: 'kv', seed: 0 });
    await saveData(harness.options.cluster, harness.testbed, saved);
  });
  assert.equal(harnessError, undefined);
}

async function passRound(harness: Harness, seed: number, path: string): Promise<void> {
  const { verdict, reason } = await runRound(harness, { sequence: [], workload: 'kv', seed }, path);
  assert.equal(verdict, 'pass', reason);
  rmSync(path, { recursive: true });
}

async function compare(contenders: Contenders, turns: number): Promise<void> {
  const times = new Map([...contenders.keys()].map((name): [string, number[]] => [name, []]));
  for (let turn = 0; turn < WARM_UP_TURNS + turns; turn++) {
    for (const [name, run] of contenders) {
      const began = performance.now();
      await run(turn);
      if (turn >= WARM_UP_TURNS) times.get(name)?.push(performance.now() - began);
    }
  }
  const bare = times.get('bare') ?? [];
  printRow(`a round, ${turns} turns`, 'median ms', 'to bare', 'best ms', 'to bare');
  for (const [name, ms] of times) {
    const cells = [median, (all: number[]) => Math.min(...all)].flatMap((figure) => [
      figure(ms).toFixed(0),
      `${(figure(ms) / figure(bare)).toFixed(2)}x`,
    ]);
    printRow(name, ...cells);
  }
}
