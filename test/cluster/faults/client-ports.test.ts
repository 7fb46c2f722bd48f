// An application of the user's own, in the cluster's network or outside it, whose requests meet faults on the way.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { cli, readRunFolder, round, startCli } from '../../support/cli.ts';
import { etcdCompose } from '../../support/etcd-compose.ts';
import { folderWith, ROOT } from '../../support/files.ts';
import { needRuntime, RUNTIMES } from '../../support/needs.ts';
import { RAFT_KV_PLUGIN } from '../../support/raft-kv.ts';

const base64 = (text) => Buffer.from(text).toString('base64');
const put = (key) => JSON.stringify({ key: base64(key), value: base64('v') });

const STEPS = `
version: 1
steps:
  - { when: { at: client-request, method: post, path: /v3/kv/put }, inject: [drop] }
  - { when: { at: client-response, path: /v3/kv/put }, inject: [drop] }
  - { when: { at: client-request, node: n1, path: /v3/kv/put }, inject: [delay: 3s] }
  - { when: { at: client-response, path: /v3/kv/put }, inject: [] }
`;

// Each put is tried once. The third gives up before the member has heard of it.
const APPLICATION = `
  ask() { busybox wget -qO- --post-data "$2" "http://n1:2379/v3/kv/$1?secret=1"; }
  until ask range '${put('k')}'; do sleep 0.1; done
  ask put '${put('lost')}' || echo FIRST FAILED
  ask put '${put('unanswered')}' || echo SECOND FAILED
  busybox timeout 1 busybox wget -qO- --post-data '${put('late')}' http://n1:2379/v3/kv/put || echo THIRD FAILED
  until ETCDCTL_API=3 etcdctl --endpoints n1:2379 get late | grep -q late; do sleep 0.1; done
  echo KEYS $(ETCDCTL_API=3 etcdctl --endpoints n1:2379 get --prefix --keys-only '')
  sleep 600`;

test.for(RUNTIMES)(
  "on %s, an application's request, or only its response, is lost or late",
  async (runtime, context) => {
    const image = needRuntime(context, runtime, 'etcd', 'etcdctl');
    const app = { image, command: ['sh', '-c', APPLICATION.replaceAll('$', '$$$$')] };
    const compose = etcdCompose(image, {
      rest: { 'x-conan': { members: ['n1', 'n2', 'n3'] }, services: { app } },
    });
    const folder = folderWith({ 'faults.yml': STEPS });
    const out = join(folder, 'out');
    const up = startCli([
      'up',
      '--compose',
      compose,
      '--runtime',
      runtime,
      '--faults',
      join(folder, 'faults.yml'),
      '--out',
      out,
    ]);
    await up.printed(/step 2: delay 3000ms on POST \/v3\/kv\/put to n1/);
    const output = () => readFileSync(join(out, 'logs/app.log'), 'utf8');
    await vi.waitFor(() => expect(output()).toContain('KEYS'), { timeout: 60_000 });
    up.child.kill('SIGINT');
    const { status, stderr } = await up.ended;

    expect(output()).toMatch(/FIRST FAILED[^]*SECOND FAILED[^]*THIRD FAILED[^]*KEYS late unanswered$/m);
    const puts = readRunFolder(out).trace.filter(({ path }) => path === '/v3/kv/put');
    expect(puts.map(({ kind, status, faults }) => [kind, status, faults?.[0].fault])).toEqual([
      ['request', undefined, 'drop'],
      ['request', undefined, undefined],
      ['response', 200, 'drop'],
      ['request', undefined, 'delay'],
      ['response', 200, undefined],
    ]);
    expect(readFileSync(join(out, 'trace.jsonl'), 'utf8')).not.toContain('secret');
    expect(stderr).toContain('such as gRPC, pass untraced');
    expect(status).toBe(0);
  },
);

test('what comes through a published port is traced, and reaches the member unchanged', async (context) => {
  const compose = etcdCompose(needRuntime(context, 'local', 'etcd'), {
    flags: () => '--enable-v2',
    member: (node) => (node === 'n1' ? { ports: ['2379'] } : {}),
  });
  const out = join(folderWith(), 'out');
  const up = startCli(['up', '--compose', compose, '--runtime', 'local', '--proxy-clients', '--out', out]);
  const [, address] = await up.printed(/n1:2379 is published on (\S+)/);
  await up.printed(/leads term/);
  const value = 'x'.repeat(500_000);
  const written = await vi.waitFor(
    async () => {
      const response = await fetch(`http://${address}/v2/keys/k`, {
        method: 'PUT',
        body: new URLSearchParams({ value }),
      });
      expect(response.ok).toBe(true);
      return response.json();
    },
    { timeout: 30_000 },
  );
  expect(written.node.value).toBe(value);
  // The member itself redirects a path with two slashes, so it must have seen them.
  expect((await fetch(`http://${address}/v2//keys/k`, { redirect: 'manual' })).status).toBe(301);
  up.child.kill('SIGINT');
  await up.ended;
  expect(readRunFolder(out).trace).toContainEqual(
    expect.objectContaining({ kind: 'response', node: 'n1', path: '/v2//keys/k', status: 301 }),
  );
});

test("the workload's own writes become unknown when their responses are lost, and that is no finding", async (context) => {
  const steps = `
- { when: { at: client-response, node: leader, path: /key }, times: 10, inject: [drop] }
- { when: { at: client-response, node: leader, path: /key }, inject: [drop: stall] }`;
  const env = { RAFT_KV_IMAGE: needRuntime(context, 'local', 'raft-kv') };
  const { status, history, result } = await round(
    join(ROOT, 'examples/raft-kv/cluster.yml'),
    'local',
    steps,
    { env, args: RAFT_KV_PLUGIN },
  );
  expect(result.steps.map(({ fired }) => fired)).toEqual([10, 1]);
  expect(history.filter(({ error }) => error === 'fetch failed').length).toBeGreaterThanOrEqual(10);
  expect(status).toBe(0);
});

test.for([
  [
    '{ at: client-request }, inject: [term: { add: 1 }]',
    'term cannot act at client-request; delay and drop can',
  ],
  ['{ at: client-response, message: append }, inject: [drop]', 'takes only "node", "method" and "path"'],
  ['{ at: client-request, path: v1 }, inject: [drop]', 'expected a path that starts with "/"'],
])('a step %s is refused', async ([step, complaint]) => {
  const file = join(folderWith({ 'faults.yml': `version: 1\nsteps: [{ when: ${step} }]` }), 'faults.yml');
  const { status, stderr } = await cli([
    'run',
    '--compose',
    'examples/etcd/cluster.yml',
    '--runtime',
    'local',
    '--faults',
    file,
  ]);
  expect([status, stderr]).toEqual([2, expect.stringContaining(complaint)]);
});
