import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cli, readRunFolder } from '../../support/cli.ts';
import { etcdCompose, NODES } from '../../support/etcd-compose.ts';
import { folderWith } from '../../support/files.ts';
import { needRuntime, RUNTIMES } from '../../support/needs.ts';

const FAULTS = `version: 1
steps:
  - { when: { after: 100ms }, inject: [{ restart: { node: n1 } }] }
  - { when: { after: 0s }, inject: [{ disk-load: { node: n2, megabytes: 1, for: 100ms } }], optional: true }
`;

test.for(RUNTIMES)(
  'data in memory outlives a restart, and is new in each round (%s)',
  async (runtime, context) => {
    const image = needRuntime(context, runtime, 'etcd', 'etcdctl');
    const entrypoint = [
      'sh',
      '-c',
      'echo "$$(stat -f -c %T /etcd-data) holds [$$(ls /etcd-data)]"; exec "$$@"',
      'sh',
    ];
    const compose = etcdCompose(image, {
      member: (node) => ({ entrypoint, volumes: [`${node}:/etcd-data`] }),
      rest: { volumes: Object.fromEntries(NODES.map((node) => [node, null])) },
    });
    const folder = folderWith({ 'faults.yml': FAULTS });
    const flags = [
      '--compose',
      compose,
      '--runtime',
      runtime,
      '--in-memory',
      '--times',
      '2',
      '--out',
      join(folder, 'out'),
    ];
    const { status, output } = await cli(['replay', join(folder, 'faults.yml'), ...flags]);
    expect(status, output).toBe(0);
    expect(output).toContain(
      "a disk-load on n2 could not be made: with --in-memory the members' data is not on the disk",
    );
    for (const round of ['0001', '0002']) {
      const log = readRunFolder(join(folder, 'out/rounds', round)).log('n1');
      expect(log.match(/\w+ holds .*/g)).toEqual(['tmpfs holds []', 'tmpfs holds [member]']);
    }
  },
);

test('a service with a memory limit is refused', async (context) => {
  const compose = etcdCompose(needRuntime(context, 'docker', 'etcd', 'etcdctl'), {
    member: () => ({ mem_limit: '100m' }),
  });
  const { status, stderr } = await cli(['run', '--compose', compose, '--runtime', 'docker', '--in-memory']);
  expect([status, stderr]).toEqual([2, expect.stringContaining('n1 has a memory limit')]);
});
