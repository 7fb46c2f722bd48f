/** An operator's actions on real clusters. That each happened is read from the members' own logs. */
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { replayExample, round } from '../../support/cli.ts';
import { etcdCompose } from '../../support/etcd-compose.ts';
import { ROOT } from '../../support/files.ts';
import { needPrograms, needRuntime, RUNTIMES } from '../../support/needs.ts';

type Round = Awaited<ReturnType<typeof round>>;

const example = (path: string) => join(ROOT, 'examples', path);

const RAFT_KV_LINES = ['--compose', example('raft-kv/operator.yml')];

const atOnce = (...faults: string[]) =>
  faults.map((fault) => `- { when: { after: 0s }, inject: [{ ${fault} }] }`).join('\n');

const endOf = ({ trace }: Round, kind: string) =>
  trace.find(({ fault, phase }) => fault === kind && phase === 'end');

function expectServedAgain(run: Round) {
  const { node, ms } = endOf(run, 'add-member');
  expect(run.history.some((event) => event.node === node && event.type === 'ok' && event.ms > ms)).toBe(true);
}

test.for(RUNTIMES)('on %s, a member of etcd is replaced by one with a new ID', async (runtime, context) => {
  const image = needRuntime(context, runtime, 'etcd-current');
  const compose = etcdCompose(image, { program: 'etcd-current', member: () => ({ restart: 'always' }) });
  const steps = atOnce('remove-member: { node: follower-1 }', 'add-member: { node: follower-1 }');
  const run = await round(compose, runtime, steps);
  expect(run.result.verdict, run.output).toBe('pass');
  const ids = run.log(endOf(run, 'add-member').node).matchAll(/"local-member-id":"([\da-f]+)"/g);
  expect(new Set([...ids].map(([, id]) => id)).size).toBe(2);
  expect(run.output).not.toContain('cannot read');
  expectServedAgain(run);
});

test.for(['etcd', 'etcd-current'])(
  'the leader of %s comes back as a learner, and leads again',
  async (program, context) => {
    needPrograms(context, program);
    const run = await replayExample('etcd/replace-leader.yml', { env: { ETCD: program } });
    expect(run.result.verdict, run.output).toBe('pass');
    const { node } = endOf(run, 'remove-member');
    expect(run.trace.findLast(({ point }) => point === 'leader').node).toBe(node);
    expect(run.log(node)).toMatch(/learners=\(\w+\)/);
  },
);

test('a removed member stays down, has no role, and is not checked; two voters stay', async (context) => {
  const compose = etcdCompose(needRuntime(context, 'local', 'etcd'));
  const steps = `${atOnce('remove-member: { node: follower-1, as: old, wait: true }')}
- { when: { after: 0s }, optional: true, inject: [{ restart: { node: old } }, { pause: { node: follower-1 } }] }
- { when: { after: 0s }, optional: true, inject: [{ remove-member: { node: follower-2 } }] }`;
  const run = await round(compose, 'local', steps);
  expect(run.result.verdict, run.output).toBe('pass');
  expect(run.log(endOf(run, 'remove-member').node).match(/etcd Version/g)).toHaveLength(1);
  expect(endOf(run, 'pause')).toBeUndefined();
  expect(run.trace.find(({ step, phase }) => step === 2 && phase === 'end')).toMatchObject({
    touched: 0,
    detail: 'fewer than 2 voters would be left',
  });
});

test('a new member that is cut off exits, is started again, and has joined after healing', async (context) => {
  const compose = etcdCompose(needRuntime(context, 'local', 'etcd-current'), { program: 'etcd-current' });
  const steps = `${atOnce('remove-member: { node: follower-1, as: old, wait: true }', 'partition: { node: old }')}
- { when: { after: 0s }, optional: true, inject: [{ add-member: { node: old } }] }`;
  const run = await round(compose, 'local', steps);
  expect(run.result.verdict, run.output).toBe('pass');
  const { node, detail } = endOf(run, 'add-member');
  expect(detail).toBe(`given up: ${node} has not joined`);
  expect(run.log(node)).toMatch(/cannot fetch cluster info[^]*ready to serve client requests/);
});

test('etcd with one member compacts, backs up and defragments, and has nobody to hand over to', async (context) => {
  needPrograms(context, 'etcd-current');
  const actions = ['compact', 'snapshot', 'defragment'].map(
    (kind) => `${kind}: { node: leader, wait: true }`,
  );
  const steps = atOnce(...actions, 'transfer-leadership: {}');
  const run = await round(example('etcd/one-member.yml'), 'local', steps, { env: { ETCD: 'etcd-current' } });
  expect(run.log('n1')).toMatch(
    /finished scheduled compaction[^]*sent database snapshot[^]*finished defragment/,
  );
  expect(run.result, run.output).toMatchObject({
    verdict: 'unknown',
    reason: 'step 3: transfer-leadership touched nothing (refused: there is no other voter)',
  });
});

test('the next step kills a member that has not answered an action', async (context) => {
  needPrograms(context, 'etcd');
  const steps = `${atOnce('pause: { node: n1 }')}
- { when: { after: 200ms }, inject: [{ defragment: { node: n1 } }] }
- { when: { after: 200ms }, inject: [{ restart: { node: n1 } }] }`;
  const run = await round(example('etcd/one-member.yml'), 'local', steps);
  expect(run.result.verdict, run.output).toBe('pass');
  expect(endOf(run, 'defragment').detail).toMatch(/^outcome unknown: UNAVAILABLE/);
});

test('a Consul server leaves, and a new one takes its place', async (context) => {
  needPrograms(context, 'consul');
  const run = await replayExample('consul/replace-member.yml', { args: ['--fast'] });
  expect(run.result.verdict, run.output).toBe('pass');
  const ids = run.log(endOf(run, 'add-member').node).match(/Node ID: .*/g);
  expect(new Set(ids).size).toBe(2);
  expectServedAgain(run);
});

test('the elections of a removed member that was never told are no churn', async (context) => {
  needPrograms(context, 'raft-kv');
  const steps = atOnce(
    'partition: { node: follower-1, as: old }',
    'remove-member: { node: old, wait: true }',
    // Or the data that the partition has held would tell it.
    'reset: { node: old }',
  );
  // The leader makes one last try, which must still meet the partition.
  const mended = '- { when: { after: 2s }, inject: [reconnect], linger: 3s }';
  const run = await round(example('raft-kv/cluster.yml'), 'local', `${steps}\n${mended}`, {
    args: RAFT_KV_LINES,
  });
  expect(run.result.verdict, run.output).toBe('pass');
  const { node } = endOf(run, 'remove-member');
  expect(run.messages.some(({ from, message }) => from === node && message === 'pre-vote')).toBe(true);
});

test('a service with requests under "http" has its leader replaced by way of a learner', async (context) => {
  needPrograms(context, 'raft-kv');
  const steps = atOnce(
    'snapshot: { node: leader, wait: true }',
    'remove-member: { node: leader, as: old }',
    'add-member: { node: old, learner: true }',
    'promote-member: { node: old }',
  );
  const run = await round(example('raft-kv/cluster.yml'), 'local', steps, { args: RAFT_KV_LINES });
  expect(run.result.verdict, run.output).toBe('pass');
  const logs = ['n1', 'n2', 'n3'].map(run.log).join('');
  for (const sign of ['RemoveServer', 'AddNonvoter', 'AddVoter', 'snapshot complete']) {
    expect(logs).toContain(sign);
  }
});

test.for([
  ['etcd', 'etcd/three-members.yml', []],
  ['raft-kv', 'raft-kv/cluster.yml', RAFT_KV_LINES],
])(
  'on %s, a step can wait for the entry that changes the members',
  async ([program, compose, args], context) => {
    needPrograms(context, program);
    const atChange =
      'when: { at: before-leader-send, where: { membership: true } }, inject: [{ delay: 10ms }]';
    const steps = `- { ${atChange}, optional: true }
${atOnce('remove-member: { node: follower-1 }')}
- { ${atChange} }`;
    const run = await round(example(compose), 'local', steps, { args });
    expect(run.result.verdict, run.output).toBe('pass');
    expect(run.result.steps.map(({ fired }) => fired)).toEqual([0, 1, 1]);
  },
);
