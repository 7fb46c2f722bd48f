// Who waits for whom at each trigger point. Delays last an hour and end by healing, so that no test depends on speed.
import { once } from 'node:events';
import { expect, test, vi } from 'vitest';
import { TRIGGER_POINTS } from '../../../model/sequence/sequence.ts';
import { toyCluster } from '../../support/toy-cluster.ts';

/** Holds message `a` from the leader to n2, sends four more, and returns those that were delivered meanwhile. */
async function passingWhileHeld(at, options?) {
  const toy = await toyCluster(`- { when: { at: ${at}, message: append }, inject: [delay: 1h] }`, options);
  await toy.start();
  await toy.send('n1', 'n2', 'append', 'a');
  await toy.send('n1', 'n2', 'append', 'same-connection');
  await toy.send('n1', 'n3', 'append', 'same-sender');
  await toy.send('n3', 'n2', 'other', 'same-receiver');
  await toy.send('n3', 'n1', 'append-reply', 'unrelated');
  const labels = ['a', 'same-connection', 'same-sender', 'same-receiver', 'unrelated'];
  const passed = labels.filter((label) => toy.recordOf(label).deliveredMs !== undefined);
  await toy.proxy.injections.heal();
  await vi.waitUntil(() => Object.values(toy.received).flat().length === labels.length);
  return {
    passed,
    order: toy.received.n2.filter((label) => label !== 'same-receiver'),
    fault: toy.recordOf('a').faults[0],
  };
}

test('a delay before send stalls all that the sender emits', async () => {
  const { passed, order, fault } = await passingWhileHeld('before-leader-send');
  expect(passed).toEqual(['same-receiver', 'unrelated']);
  expect(order).toEqual(['a', 'same-connection']);
  expect(fault).toEqual({
    step: 0,
    fault: 'delay',
    at: 'before-leader-send',
    model: 'network',
    delayMs: 3_600_000,
  });
});

test('a delay after send holds its connection, in order', async () => {
  const { passed, order } = await passingWhileHeld('after-leader-send');
  expect(passed).toEqual(['same-sender', 'same-receiver', 'unrelated']);
  expect(order).toEqual(['a', 'same-connection']);
});

test('a message that is delayed before receive is overtaken', async () => {
  const { passed, order, fault } = await passingWhileHeld('before-follower-receive');
  expect(passed).toEqual(['same-connection', 'same-sender', 'same-receiver', 'unrelated']);
  expect(order).toEqual(['same-connection', 'a']);
  expect(fault.model).toBe('protocol');
});

test('but not on a transport that forbids it', async () => {
  const { order, fault } = await passingWhileHeld('before-follower-receive', { allowsOvertaking: false });
  expect(order).toEqual(['a', 'same-connection']);
  expect(fault.model).toBe('network');
});

test("a delay after receive stalls the receiver's further input", async () => {
  const { passed } = await passingWhileHeld('after-follower-receive');
  expect(passed).toEqual(['a', 'same-sender', 'unrelated']);
});

test('one append and its reply fire all eight points in turn', async () => {
  const toy = await toyCluster(
    TRIGGER_POINTS.map((at) => `- { when: { at: ${at} }, inject: [] }`).join('\n'),
  );
  await toy.start();
  await toy.send('n1', 'n2', 'append', 'a');
  expect(toy.proxy.fired).toEqual([1, 1, 1, 1, 0, 0, 0, 0]);
  await toy.send('n2', 'n1', 'append-reply', 'b');
  expect(toy.proxy.fired).toEqual([1, 1, 1, 1, 1, 1, 1, 1]);
});

test('a step fires on its next matches only, and then the next step is armed', async () => {
  const toy = await toyCluster(`
- { when: { at: before-leader-send, message: append, to: follower-2 }, times: 2, inject: [drop] }
- { when: { at: before-leader-send }, inject: [term: { add: -3 }] }`);
  await toy.start();
  await toy.send('n1', 'n2', 'append', 'other-node');
  await toy.send('n1', 'n3', 'heartbeat', 'other-class');
  for (const label of ['a', 'b', 'c', 'd']) await toy.send('n1', 'n3', 'append', label);
  await toy.arrival('n3', 'd');
  expect(toy.received).toEqual({
    n1: [],
    n2: ['other-node'],
    n3: ['other-class', 'c@18446744073709551615', 'd'],
  });
  expect(toy.recordOf('a')).not.toHaveProperty('deliveredMs');
  expect(toy.recordOf('c')).toMatchObject({
    term: '2',
    faults: [{ term: '18446744073709551615', model: 'forged' }],
  });
});

test.for([
  ['before-leader-send', false],
  ['after-leader-send', true],
])('when its sender is restarted at %s, a message is delivered: %s', async ([at, isDelivered]) => {
  const toy = await toyCluster(`- { when: { at: ${at} }, inject: [restart: { node: leader }] }`);
  await toy.start();
  await toy.send('n1', 'n2', 'append', 'a');
  toy.sockets.get('n1n2').end();
  await toy.arrival('n2', 'closed');
  expect(toy.calls).toEqual(['kill n1', 'revive n1']);
  expect(toy.received.n2.includes('a')).toBe(isDelivered);
});

test('`as` keeps the old leader, while `leader` follows the new one', async () => {
  const toy = await toyCluster(`
- { when: { after: 0ms }, inject: [restart: { node: leader, as: old }] }
- { when: { event: election }, inject: [] }
- { when: { at: after-leader-send }, inject: [restart: { node: old }, restart: { node: leader }] }`);
  await toy.start();
  await vi.waitUntil(() => toy.calls.includes('revive n1'));
  await toy.send('n3', 'n2', 'vote', 'a', 3);
  await toy.send('n3', 'n2', 'heartbeat', 'b', 3);
  expect(toy.calls.filter((call) => call.startsWith('kill'))).toEqual(['kill n1', 'kill n1', 'kill n3']);
});

test('a fault on a role waits for the first leader', async () => {
  const toy = await toyCluster(
    '- { when: { at: before-follower-receive }, inject: [restart: { node: follower-1 }] }',
  );
  toy.inject();
  await toy.send('n1', 'n2', 'vote', 'a');
  expect(toy.proxy.fired).toEqual([0]);
  await toy.send('n1', 'n3', 'heartbeat', 'b');
  expect(toy.calls[0]).toBe('kill n2');
});

test('a network delay holds what leaves its node, and counts it', async () => {
  const toy = await toyCluster(
    '- { when: { at: before-leader-send }, inject: [network-delay: { node: n1, delay: 1h, for: 1h }] }',
  );
  await toy.start();
  await toy.send('n1', 'n2', 'append', 'a');
  await toy.send('n1', 'n3', 'append', 'b');
  await toy.send('n2', 'n1', 'append-reply', 'c');
  await toy.arrival('n1', 'c');
  expect([toy.received.n2, toy.received.n3, toy.proxy.progress]).toEqual([[], [], 'busy']);
  await toy.proxy.injections.heal();
  await toy.arrival('n3', 'b');
  expect(toy.records().findLast(({ kind }) => kind === 'fault')).toMatchObject({
    phase: 'end',
    node: 'n1',
    touched: 2,
  });
});

test('a drop by reset closes the connection', async () => {
  const toy = await toyCluster('- { when: { at: before-leader-send }, inject: [drop: reset] }');
  await toy.start();
  await toy.send('n1', 'n2', 'append', 'a');
  await toy.arrival('n2', 'closed');
  expect(toy.received.n2).toEqual(['closed']);
  expect(toy.recordOf('a').faults).toMatchObject([{ by: 'reset', model: 'network' }]);
});

test('a drop by stall lets nothing more through, until healing closes the connection', async () => {
  const toy = await toyCluster('- { when: { at: before-leader-send }, inject: [drop: stall] }');
  await toy.start();
  await toy.send('n1', 'n2', 'append', 'a');
  await toy.send('n1', 'n2', 'append', 'b');
  await toy.proxy.injections.heal();
  await toy.arrival('n2', 'closed');
  expect(toy.received.n2).toEqual(['closed']);
});

test('the trace keeps its order by waiting for a held message', async () => {
  const toy = await toyCluster('- { when: { at: before-follower-receive }, inject: [delay: 1h] }');
  await toy.start();
  toy.proxy.tracer.takeComplete();
  await toy.send('n1', 'n2', 'append', 'a');
  await toy.send('n1', 'n2', 'append', 'b');
  expect(toy.proxy.tracer.takeComplete()).toEqual([]);
  await toy.proxy.injections.heal();
  const [a, b] = toy.proxy.tracer.takeComplete();
  expect([a.fields.label, b.fields.label]).toEqual(['a', 'b']);
  expect(a.deliveredMs).toBeGreaterThan(b.deliveredMs);
});

test('when the receiver refuses, the dialer is reset', async () => {
  const toy = await toyCluster('- { when: { after: 1h }, inject: [] }');
  await once(toy.links[0].server.close(), 'close');
  const [error] = await once(toy.dial('n1', 'n2'), 'error');
  expect(error.code).toBe('ECONNRESET');
});

test('a timed step whose role never comes to be is only waiting, so that the round can end', async () => {
  const toy = await toyCluster('- { when: { after: 1ms }, inject: [restart: { node: leader }] }');
  toy.inject();
  expect(toy.proxy.progress).toBe('busy');
  await vi.waitUntil(() => toy.proxy.progress === 'waiting');
  expect(toy.calls).toEqual([]);
});

test.for([
  [
    'its own step',
    '- { when: { at: before-leader-send }, inject: [disk-stall: { node: n1, for: 10m }, write: { node: n1 }] }',
  ],
  [
    'an earlier step',
    `- { when: { at: before-leader-send }, inject: [cpu-load: { node: n1, percent: 50, for: 10m }] }
- { when: { at: after-leader-send }, inject: [write: { node: n1 }] }`,
  ],
])('an operation waits for a slow fault of %s, which its message does not', async ([, steps]) => {
  let takeHold;
  const slow = {
    kinds: ['disk-stall', 'cpu-load'],
    start: () => new Promise((resolve) => (takeHold = resolve)),
  };
  const toy = await toyCluster(steps, { nemeses: [slow] });
  await toy.start();
  await toy.send('n1', 'n2', 'append', 'a');
  await toy.arrival('n2', 'a');
  expect(toy.operations).toEqual([]);
  takeHold({ stop: async () => ({ touched: 1 }) });
  await vi.waitUntil(() => toy.operations.length === 1);
});

test('a step that lingers keeps the sequence from going on', async () => {
  const toy = await toyCluster(`
- { when: { at: before-leader-send }, times: 2, inject: [], linger: 1h }
- { when: { at: before-leader-send }, inject: [drop] }`);
  await toy.start();
  for (const label of ['a', 'b', 'c']) await toy.send('n1', 'n2', 'append', label);
  await toy.arrival('n2', 'c');
  expect([toy.proxy.fired, toy.proxy.progress]).toEqual([[2, 0], 'busy']);
});
