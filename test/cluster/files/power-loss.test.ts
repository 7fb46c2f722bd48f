/** Power cuts and steps on file operations, through the command and on real systems. */
import { join } from 'node:path';
import { beforeEach, describe, expect, test } from 'vitest';
import { round } from '../../support/cli.ts';
import { etcdCompose, NODES } from '../../support/etcd-compose.ts';
import { ROOT } from '../../support/files.ts';
import { needFuse, needRuntime, RUNTIMES } from '../../support/needs.ts';

const CUT_ALL = '- { when: { after: 1s }, inject: [{ power-loss: { node: all, for: 200ms } }] }';

function endsOf({ trace }, fault: string) {
  return trace.filter((record) => record.fault === fault && record.phase === 'end');
}

/** One member keeps its data in a volume, one in a bind mount, and one in its container. */
function mixedEtcd(image: string, flags = '') {
  const mounts = { n1: { volumes: ['data:/etcd-data'] }, n2: { volumes: ['./n2:/etcd-data'] } };
  return etcdCompose(image, {
    flags: () => flags,
    member: (node) => ({ restart: 'always', ...mounts[node] }),
    rest: { volumes: { data: null } },
  });
}

describe.for(RUNTIMES)('on %s', (runtime) => {
  if (runtime === 'local') beforeEach(needFuse);

  test('etcd survives the loss of power on all members', async (context) => {
    const run = await round(mixedEtcd(needRuntime(context, runtime, 'etcd')), runtime, CUT_ALL);
    expect(run.result.verdict, run.output).toBe('pass');
    expect(endsOf(run, 'power-loss')).toMatchObject(NODES.map(() => ({ touched: 1 })));
    expect(run.trace.map(({ point }) => point)).toContain('file-sync wal/*.wal');
  });

  test('without its syncs it loses acknowledged writes', async (context) => {
    const compose = mixedEtcd(needRuntime(context, runtime, 'etcd'), '--unsafe-no-fsync');
    const run = await round(compose, runtime, CUT_ALL);
    expect(run.output).toContain('an acknowledged write was lost');
    expect(endsOf(run, 'power-loss').map(({ lostBytes }) => lostBytes > 0)).toEqual([true, true, true]);
  });

  test('a member that waits in a file operation can be cut off, restarted or paused', async (context) => {
    const steps = `
- when: { at: before-file-sync, node: n1, path: wal/*.wal }
  inject: [{ power-loss: { node: n1, for: 200ms } }]
- when: { at: after-file-write, node: n2, path: snap/db }
  inject: [{ restart: { node: n2 } }]
- when: { at: before-file-write, node: n3 }
  inject: [{ pause: { node: n3, for: 200ms } }]
- when: { at: before-file-sync, node: n1 }
  inject: [{ power-loss: { node: n1, for: 200ms, loses: some, seed: 3 } }]`;
    const run = await round(mixedEtcd(needRuntime(context, runtime, 'etcd')), runtime, steps);
    expect(run.result.verdict, run.output).toBe('pass');
    expect(endsOf(run, 'power-loss')[0].lostBytes).toBeGreaterThan(0);
  });

  test('a member that is down can lose power and have its data changed, with data in memory', async (context) => {
    const steps = `
- { when: { after: 500ms }, inject: [{ kill: { node: n1 } }] }
- { when: { after: 100ms }, inject: [{ power-loss: { node: n1 } }] }
- { when: { after: 100ms }, inject: [{ cut-tail: { node: n1, path: wal/*.wal, bytes: 1 } }] }`;
    const compose = mixedEtcd(needRuntime(context, runtime, 'etcd'));
    const run = await round(compose, runtime, steps, { args: ['--in-memory'] });
    expect(endsOf(run, 'power-loss'), run.output).toMatchObject([{ touched: 1 }]);
    expect(endsOf(run, 'cut-tail')).toMatchObject([{ touched: 1 }]);
    expect(run.log('n1')).toMatch(/repair/i);
  });

  test.for([
    ['raft-kv', 'RAFT_KV_IMAGE', ['--compose', join(ROOT, 'examples/raft-kv/conan.yml')]],
    ['consul', 'CONSUL_IMAGE', []],
  ] as const)('%s survives it too', async ([program, variable, args], context) => {
    const env = { [variable]: needRuntime(context, runtime, program) };
    const compose = join(ROOT, 'examples', program, 'cluster.yml');
    const run = await round(compose, runtime, CUT_ALL, { args: [...args], env });
    expect(run.result.verdict, run.output).toBe('pass');
  });
});
