// Episodes, and the names that follow the elections, in the real proxy.
import { expect, test, vi } from 'vitest';
import { toyCluster } from '../../support/toy-cluster.ts';

const until = (isMet) => vi.waitUntil(isMet, { interval: 2, timeout: 10_000 });
let serial = 0;

/** Has both followers answer until the next episode has begun. */
async function recover(toy, leader, term) {
  const { cursor } = toy.proxy.injections.first;
  await vi.waitUntil(
    async () => {
      for (const node of ['n1', 'n2', 'n3'].filter((each) => each !== leader)) {
        await toy.send(node, leader, 'heartbeat-reply', `reply-${serial++}`, term);
      }
      return !cursor.isHealing;
    },
    { interval: 5, timeout: 10_000 },
  );
}

test('healing undoes the faults, and the next episode waits until every member follows the leader', async () => {
  const toy = await toyCluster(`
  - when: { after: 0s }
    inject: [{ pause: { node: follower-1 } }, { hold: { to: follower-2 } }]
  - { when: { at: after-leader-send, message: append }, inject: [], heal: true }
  - { when: { after: 0s }, inject: [{ pause: { node: follower-1 } }] }`);
  await toy.start();
  await until(() => toy.calls.length === 1);
  await toy.send('n1', 'n3', 'append', 'held');
  await toy.arrival('n3', 'held');
  await until(() => toy.calls.length === 2);
  await toy.send('n2', 'n1', 'heartbeat', 'elected', 3);
  await toy.send('n3', 'n2', 'heartbeat-reply', 'follows', 3);
  await toy.send('n1', 'n3', 'heartbeat', 'outdated', 2);
  expect([toy.calls, toy.proxy.progress]).toEqual([['pause n2', 'resume n2'], 'waiting']);

  await recover(toy, 'n2', 3);
  await until(() => toy.calls.length === 3);
  expect(toy.calls[2]).toBe('pause n1');
});

test('a repeated episode fires each step anew in each pass, and a pass can be given up', async () => {
  const toy = await toyCluster(`
  - { when: { at: before-leader-send, message: append }, times: 2, inject: [drop] }
  - { when: { at: before-leader-send, message: snapshot }, inject: [drop], repeat: 3 }`);
  await toy.start();
  const { cursor } = toy.proxy.injections.first;
  const pass = async (...kinds) => {
    for (const kind of kinds) await toy.send('n1', 'n2', kind, `${kind}-${serial++}`);
  };
  await pass('append');
  expect([cursor.isOwed, cursor.skipEpisode()]).toEqual([true, true]);
  await recover(toy, 'n1', 2);
  await pass('append', 'snapshot', 'append', 'snapshot');
  await recover(toy, 'n1', 2);
  expect([cursor.fired, cursor.isOwed, cursor.isOver]).toEqual([[3, 1], false, false]);
  const passes = () => toy.proxy.injections.first.outcomes.map((outcome) => outcome.passes);
  expect(passes()).toEqual(Array(2).fill({ made: 2, asked: 3 }));
  await pass('append', 'append', 'snapshot');
  await vi.waitUntil(() => !cursor.isHealing);
  expect([cursor.fired, toy.proxy.progress]).toEqual([[5, 2], 'done']);
  expect(passes()).toEqual(Array(2).fill({ made: 3, asked: 3 }));
});

test('no pass writes to the key of an earlier one', async () => {
  const toy = await toyCluster(`
  - { when: { after: 0s }, inject: [{ write: { node: leader } }, { read: { node: leader } }], repeat: 2 }`);
  await toy.start();
  await until(() => toy.operations.length === 2);
  for (const { end } of toy.operations) end();
  await recover(toy, 'n1', 2);
  await until(() => toy.operations.length === 4);
  expect(toy.operations.map(({ key }) => key)).toEqual(['x', 'x', 'x-2', 'x-2']);
});

test('the non-leaders are in the order in which they last led', async () => {
  const step =
    '  - { when: { at: after-leader-send, message: append }, inject: [{ exec: { node: NODE, command: x } }] }';
  const names = ['non-leader-1', 'non-leader-1', 'non-leader-2', 'non-leader-2'];
  const toy = await toyCluster(names.map((name) => step.replace('NODE', name)).join('\n'));
  await toy.start();
  for (const [from, term] of [
    ['n1', 2],
    ['n3', 3],
    ['n3', 3],
    ['n2', 4],
  ]) {
    await toy.send(from, from === 'n1' ? 'n2' : 'n1', 'append', `append-${serial++}`, term);
  }
  const struck = toy.records().filter(({ phase }) => phase === 'start');
  expect(struck.map(({ node }) => node)).toEqual(['n2', 'n1', 'n2', 'n1']);
});

test.for([
  ['after-leader-send', 'n1'],
  ['after-follower-receive', 'n3'],
])('a message at %s keeps %s', async ([at, node]) => {
  const toy = await toyCluster(
    `  - { when: { at: ${at}, message: append, as: it }, inject: [{ pause: { node: it } }] }`,
  );
  await toy.start();
  await toy.send('n1', 'n3', 'append', 'a');
  await until(() => toy.calls.length > 0);
  expect(toy.calls).toEqual([`pause ${node}`]);
});

test('a name that a skipped step would have given is nobody', async () => {
  const toy = await toyCluster(`
  - { when: { event: election, as: it }, inject: [], optional: true }
  - { when: { after: 0s }, inject: [{ pause: { node: it } }, { pause: { node: n3 } }] }`);
  await toy.start();
  toy.proxy.injections.first.cursor.skipOptional();
  await until(() => toy.calls.length > 0);
  expect(toy.calls).toEqual(['pause n3']);
});
