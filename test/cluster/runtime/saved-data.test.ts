/** Data is saved from a running cluster, and rounds start from it while that cluster runs on in the same process. */
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { launch, prepare } from '../../../dist/api/prepare.js';
import { ClusterRun } from '../../../dist/campaign/round/cluster-run.js';
import { runRound } from '../../../dist/campaign/round/round.js';
import { saveData, startingFrom } from '../../../dist/runtime/data/saved-data.js';
import { etcdCompose, NODES } from '../../support/etcd-compose.ts';
import { folderWith } from '../../support/files.ts';
import { needRuntime, RUNTIMES } from '../../support/needs.ts';

/** Returns what etcdctl printed in n1, if it succeeded. */
async function etcdctl({ testbed }, ...words: string[]) {
  const lines: string[] = [];
  const command = ['env', 'ETCDCTL_API=3', 'etcdctl', ...words];
  const status = await testbed
    .container('n1')
    .exec(command, (line) => lines.push(line), new AbortController().signal);
  return status === 0 ? lines.join(' ') : undefined;
}

function withWorkingFolder(image: string) {
  const tag = image.replace(':', '-in-a-folder:');
  const input = `FROM ${image}\nWORKDIR /work\n`;
  execFileSync('docker', ['build', '--quiet', '--tag', tag, '-'], { stdio: 'pipe', input });
  return tag;
}

/** Starts the cluster, and lends it to `use` once it serves. */
async function withRunning(harness, path: string, use: () => Promise<void>) {
  const run = new ClusterRun(harness, path, { sequence: [], endsAtCrash: true });
  for (const { name } of harness.options.cluster.members) run.started.add(name);
  const { harnessError, observations } = await run.drive(async () => {
    await run.start();
    await vi.waitUntil(() => etcdctl(harness, 'endpoint', 'health'), { timeout: 60_000 });
    await use();
  });
  expect([harnessError, observations.crashes]).toEqual([undefined, []]);
}

test.for(RUNTIMES)(
  'each round starts from the saved data, which no round changes (%s)',
  async (runtime, context) => {
    // One member has a volume, one a tmpfs, and one keeps its data in its container.
    const mounts = { n1: { volumes: ['data:/etcd-data'] }, n2: { tmpfs: '/etcd-data' } };
    const image = needRuntime(context, runtime, 'etcd', 'etcdctl');
    // The last has it under a working folder, which on Docker only its image names.
    const n3 = runtime === 'docker' ? { image: withWorkingFolder(image) } : { working_dir: '/work' };
    const compose = [
      etcdCompose(image, {
        member: (node) => mounts[node] ?? n3,
        flags: (node) => (node === 'n3' ? '--data-dir n3.etcd' : ''),
        rest: { volumes: { data: null } },
      }),
    ];
    const folder = folderWith();
    const saved = join(folder, 'saved');
    const prepared = (name: string) => prepare({ compose, runtime, out: join(folder, name) });

    const useClone = async (clone, { path }) => {
      await withRunning(clone, join(path, 'first'), async () => {
        expect(await etcdctl(clone, 'get', '--prefix', 'when')).toBe('when before');
        await etcdctl(clone, 'put', 'when', 'in the clone');
      });
      await withRunning(clone, join(path, 'second'), async () => {
        expect(await etcdctl(clone, 'get', '--prefix', 'when')).toBe('when before');
      });
      expect(await runRound(clone, { sequence: [], workload: 'kv', seed: 1 }, path)).toMatchObject({
        verdict: 'pass',
      });
      for (const node of NODES) {
        expect(readFileSync(join(path, 'logs', `${node}.log`), 'utf8')).toContain('restarting member');
      }
    };

    await launch(await prepared('original'), {}, (original, { path }) =>
      withRunning(original, path, async () => {
        await etcdctl(original, 'put', 'when', 'before');
        await original.testbed.container('n3').operate('pause');
        await saveData(original.options.cluster, original.testbed, saved);
        expect(await original.testbed.container('n3').operate('pause')).toEqual({ processes: 0 });
        await vi.waitUntil(() => etcdctl(original, 'put', 'when', 'after'), { timeout: 60_000 });

        const other = await prepared('clone');
        await launch({ ...other, cluster: startingFrom(other.cluster, saved) }, {}, useClone);
        expect(await etcdctl(original, 'get', 'when')).toBe('when after');
      }),
    );
    expect(readdirSync(join(saved, 'n1'))).toEqual(['%2Fetcd-data']);
    expect(readdirSync(join(saved, 'n3'))).toEqual(['%2Fwork%2Fn3.etcd']);
  },
);
