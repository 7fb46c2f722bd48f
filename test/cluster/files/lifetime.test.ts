/** The file layer beside the rest of a run: later rounds, saved data, refusals and the command's death. */
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, describe, expect, test, vi } from 'vitest';
import { launch, prepare } from '../../../dist/api/prepare.js';
import { ClusterRun } from '../../../dist/campaign/round/cluster-run.js';
import { saveData } from '../../../dist/runtime/data/saved-data.js';
import { allProcesses, readProcessFile } from '../../../runtime/host/process-table.ts';
import { cli, startCli } from '../../support/cli.ts';
import { etcdCompose } from '../../support/etcd-compose.ts';
import { folderWith } from '../../support/files.ts';
import { leftoversIn, runsIn } from '../../support/leftovers.ts';
import { needFuse, needRuntime, RUNTIMES } from '../../support/needs.ts';

async function withHarness(
  compose: string,
  runtime: string,
  use: (harness, folder: string) => Promise<void>,
) {
  const folder = folderWith();
  const prepared = await prepare({ compose: [compose], runtime, out: join(folder, 'out') });
  await launch(prepared, { purpose: 'up' }, (harness) => use(harness, folder));
}

function exec({ testbed }, ...command: string[]) {
  return testbed.container('n1').exec(command, () => undefined, new AbortController().signal);
}

describe.for(RUNTIMES)('on %s', (runtime) => {
  if (runtime === 'local') beforeEach(needFuse);

  test('runs with and without it take turns, and data is saved from each', async (context) => {
    // The member that is not root has its data in its container, where it would make the folder itself.
    const compose = etcdCompose(needRuntime(context, runtime, 'etcd', 'etcdctl'), {
      member: (node) => (node === 'n1' ? { user: '1000:1000' } : {}),
      flags: () => '--data-dir /tmp/data',
    });
    await withHarness(compose, runtime, async (harness, folder) => {
      expect(await harness.testbed.whyNoFileLayer()).toBeUndefined();
      for (const [number, fileLayer] of [true, false, true].entries()) {
        const run = new ClusterRun(harness, join(folder, `${number}`), {
          sequence: [],
          endsAtCrash: true,
          fileLayer,
        });
        const saved = join(folder, `saved-${number}`);
        const { harnessError } = await run.drive(async () => {
          await run.start();
          const serves = async () => (await exec(harness, 'etcdctl', 'endpoint', 'health')) === 0;
          await vi.waitUntil(serves, { timeout: 60_000 });
          const mounts = await harness.testbed
            .container('n1')
            .exec(
              [
                'sh',
                '-c',
                'while read -r line; do case $line in conan-proxy*) exit 0; esac; done < /proc/mounts; exit 1',
              ],
              () => undefined,
              run.ending,
            );
          expect(mounts === 0).toBe(fileLayer);
          await saveData(harness.options.cluster, harness.testbed, saved);
        });
        expect(harnessError).toBeUndefined();
        expect(readdirSync(join(saved, 'n1'), { recursive: true })).toContain('%2Ftmp%2Fdata/member/snap/db');
      }
    });
  });

  test('it is refused for members whose data could be anywhere', async (context) => {
    const image = needRuntime(context, runtime, 'raft-kv');
    const member = (node: string) =>
      `${node}: { image: "${image}", command: "raft-kv -name ${node} -members n1,n2" }`;
    const text = `services: { ${member('n1')}, ${member('n2')} }
x-conan: { members: [n1, n2], peer-port: 7000, codec: hashicorp-raft }`;
    await withHarness(
      join(folderWith({ 'cluster.yml': text }), 'cluster.yml'),
      runtime,
      async ({ testbed }) => {
        expect(await testbed.whyNoFileLayer()).toMatch(/where n1 keeps its data.*give it a volume/);
      },
    );
  });

  test('its server ends after kill -9 of the command, and `down` can remove the rest', async (context) => {
    const compose = etcdCompose(needRuntime(context, runtime, 'etcd'), {
      member: (node) => ({ volumes: [node === 'n1' ? 'data:/etcd-data' : `./${node}:/etcd-data`] }),
      rest: { volumes: { data: null } },
    });
    const scratch = folderWith();
    const env = { TMPDIR: scratch };
    const flags = ['--compose', compose, '--runtime', runtime, '--out', join(scratch, 'out')];
    const up = startCli(['up', '--file-layer', ...flags], { env });
    await up.printed(/leads term/);
    const runs = runsIn(scratch);
    const isOurMount = (line: string) => line.includes(runs[0].id) && line.includes('- fuse conan-proxy');
    const hasMounts = () =>
      allProcesses().some((pid) => readProcessFile(pid, 'mountinfo').split('\n').some(isOurMount));
    expect(hasMounts()).toBe(true);

    up.child.kill('SIGKILL');
    await vi.waitUntil(() => !hasMounts(), { timeout: 60_000 });
    expect(await cli(['down'], { env })).toMatchObject({ status: 0 });
    expect(leftoversIn(scratch, runs)).toEqual([]);
  });
});
