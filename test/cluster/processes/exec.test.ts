import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { round } from '../../support/cli.ts';
import { etcdCompose } from '../../support/etcd-compose.ts';
import { folderWith } from '../../support/files.ts';
import { needRuntime, RUNTIMES } from '../../support/needs.ts';

describe.for(RUNTIMES)('exec on %s', (runtime) => {
  test("runs in the node's service, and is in the trace", async (context) => {
    const outside = join(folderWith(), 'escaped');
    const run = await round(
      etcdCompose(needRuntime(context, runtime, 'etcd', 'etcdctl')),
      runtime,
      `
- { when: { after: 0s }, inject: [exec: { node: n2, command: [etcdctl, put, 'a; b', $HOME], wait: true }] }
- { when: { after: 0s }, inject: [exec: { node: all, command: "etcdctl get 'a; b'; ls /etcd-data" }] }
- { when: { after: 0s }, inject: [exec: { node: n1, command: [touch, ${outside}] }], optional: true }
- { when: { after: 0s }, inject: [exec: { node: n1, command: sleep 600, for: 200ms }] }`,
    );
    expect(run.result.verdict, run.output).toBe('pass');
    expect(run.trace.find(({ phase }) => phase === 'end')).toMatchObject({
      ...{ fault: 'exec', node: 'n2', exitCode: 0 },
      detail: "etcdctl put 'a; b' '$HOME'",
    });
    expect(run.log('commands/exec-n3')).toBe('a; b\n$HOME\nmember\n');
    expect(existsSync(outside)).toBe(false);
  });

  test('that fails, or whose node is down, keeps the round from passing', async (context) => {
    const run = await round(
      etcdCompose(needRuntime(context, runtime, 'etcd')),
      runtime,
      `
- { when: { after: 0s }, inject: [exec: { node: n1, command: exit 7 }, kill: { node: n2 }] }
- { when: { after: 1s }, inject: [exec: { node: n2, command: 'true' }] }`,
    );
    expect(run.result.verdict, run.output).toBe('unknown');
    expect(run.result.touchedNothing.map(({ node }) => node)).toEqual(['n1', 'n2']);
    expect(run.trace).toContainEqual(expect.objectContaining({ fault: 'exec', exitCode: 7 }));
  });
});
