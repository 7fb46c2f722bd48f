// Holds, duplicates, reordering, resets and client operations, through the real proxy. No test depends on speed.
import { once } from 'node:events';
import { describe, expect, test, vi } from 'vitest';
import { MOST_WAITING_RECORDS } from '../../../proxy/delivery/holds.ts';
import { toyCluster } from '../../support/toy-cluster.ts';

/** A step that the test fires by sending a `transfer` from n3 to n1. */
const onCue = (faults: string) =>
  `- { when: { at: after-follower-send, message: transfer }, inject: [${faults}] }`;

async function started(...steps: string[]) {
  const toy = await toyCluster(steps.join('\n'));
  await toy.start();
  let cues = 0;
  return {
    ...toy,
    cue: () => toy.send('n3', 'n1', 'transfer', `cue-${cues++}`),
    async toN2(...messages: [kind: string, label: string][]) {
      for (const [kind, label] of messages) await toy.send('n1', 'n2', kind, label);
    },
    delivered: (...labels: string[]) =>
      labels.filter((label) => toy.recordOf(label).deliveredMs !== undefined),
    ends: () => toy.records().filter(({ kind, phase }) => kind === 'fault' && phase === 'end'),
  };
}

describe('a hold', () => {
  test('keeps all behind its messages on their connection, until it is released', async () => {
    const toy = await started(onCue('hold: { message: append, to: follower-1 }'), onCue('release'));
    await toy.cue();
    await toy.toN2(['heartbeat', 'before'], ['append', 'a'], ['heartbeat', 'behind']);
    await toy.send('n1', 'n3', 'append', 'elsewhere');
    expect(toy.delivered('before', 'a', 'behind', 'elsewhere')).toEqual(['before', 'elsewhere']);
    await toy.cue();
    await toy.toN2(['append', 'after']);
    await toy.arrival('n2', 'after');
    expect(toy.received.n2).toEqual(['before', 'a', 'behind', 'after']);
    expect(toy.recordOf('a').faults).toEqual([{ step: 0, fault: 'hold', model: 'network', releasedBy: 1 }]);
    expect(toy.ends()).toMatchObject([{ fault: 'hold', touched: 1, cause: 'release' }]);
  });

  test('can be overtaken, and ends at healing without keeping the round busy', async () => {
    const toy = await started(onCue('hold: { message: append, overtake: true }'));
    await toy.cue();
    await toy.toN2(['append', 'a'], ['append', 'b'], ['heartbeat', 'c']);
    expect(toy.proxy.progress).toBe('done');
    await toy.proxy.injections.heal();
    await toy.arrival('n2', 'b');
    expect(toy.received.n2).toEqual(['c', 'a', 'b']);
    expect(toy.recordOf('a').faults).toEqual([{ step: 0, fault: 'hold', model: 'protocol' }]);
    expect(toy.ends()).toMatchObject([{ touched: 2, cause: 'healing' }]);
    // Operations count as tested from then on, and not only from the end.
    expect(toy.ends()[0].heldMs).toBeLessThanOrEqual(toy.recordOf('b').ms);
  });

  test('of copies lets the messages pass, and delivers them again at its release, but no proposal', async () => {
    const toy = await started(onCue('hold: { from: leader, copies: true }'), onCue('release'));
    await toy.cue();
    await toy.toN2(['append', 'a'], ['proposal', 'b'], ['heartbeat', 'c']);
    await toy.arrival('n2', 'c');
    expect(toy.received.n2).toEqual(['a', 'b', 'c']);
    await toy.cue();
    await toy.toN2(['append', 'after']);
    await toy.arrival('n2', 'after');
    expect(toy.received.n2).toEqual(['a', 'b', 'c', 'a', 'c', 'after']);
    expect(toy.recordOf('a').faults).toEqual([
      { step: 0, fault: 'hold', model: 'protocol', releasedBy: 1, deliveredMs: expect.any(Number) },
    ]);
  });

  test('is released in parts, which also cover messages that are still to come', async () => {
    const toy = await started(
      onCue('hold: { from: leader }'),
      onCue('release: { count: 1 }'),
      onCue('release: { through: read-index }'),
      onCue('release: { count: 2 }'),
    );
    const all = ['a', 'b', 'c', 'd'];
    await toy.cue();
    await toy.toN2(['append', 'a'], ['append', 'b'], ['read-index', 'c'], ['read-index', 'd']);
    await toy.cue();
    expect(toy.delivered(...all)).toEqual(['a']);
    await toy.cue();
    expect(toy.delivered(...all)).toEqual(['a', 'b', 'c']);
    await toy.cue();
    await toy.toN2(['append', 'e'], ['append', 'f']);
    expect(toy.delivered('d', 'e', 'f')).toEqual(['d', 'e']);
  });

  test('shares a message with another hold, and each is released by its name', async () => {
    const toy = await started(
      onCue('hold: { name: one, from: n1 }'),
      onCue('hold: { name: two, to: n2 }'),
      onCue('release: one'),
    );
    await toy.cue();
    await toy.toN2(['append', 'a']);
    await toy.cue();
    await toy.toN2(['append', 'b']);
    await toy.cue();
    expect(toy.delivered('a', 'b')).toEqual(['a']);
  });

  test.for([
    ['before-leader-send', []],
    ['after-leader-send', []],
    ['before-follower-receive', ['to-n3']],
    ['after-follower-receive', ['a', 'to-n3']],
  ])('with no match of its own, at %s, keeps messages like the first', async ([at, passed]) => {
    const toy = await started(`- { when: { at: ${at}, message: append }, inject: [hold] }`);
    await toy.toN2(['append', 'a'], ['append', 'b']);
    await toy.send('n1', 'n3', 'append', 'to-n3');
    expect(toy.delivered('a', 'b', 'to-n3')).toEqual(passed);
  });

  test('gives way before the trace that waits behind it outgrows memory', async () => {
    const toy = await started(onCue('hold: { to: n2 }'));
    await toy.cue();
    await toy.toN2(['append', 'a']);
    vi.spyOn(toy.proxy.tracer, 'backlog', 'get').mockReturnValue(MOST_WAITING_RECORDS + 1);
    await toy.send('n1', 'n3', 'append', 'b');
    await toy.arrival('n2', 'a');
    expect(toy.ends()).toMatchObject([{ cause: 'overflow' }]);
  });

  test('spends no release on a connection that has been reset', async () => {
    const toy = await started(
      onCue('hold: { to: n2 }'),
      onCue('reset: { node: n2, peer: n1 }, release: { count: 1 }'),
    );
    await toy.cue();
    await toy.toN2(['append', 'lost']);
    await toy.send('n3', 'n2', 'other', 'kept');
    await toy.cue();
    expect(toy.delivered('lost', 'kept')).toEqual(['kept']);
    expect(toy.ends()).toMatchObject([{ fault: 'reset', touched: 1, unit: 'connection' }]);
  });
});

describe('a duplicate', () => {
  test('is delivered twice with its rewrite, and of a proposal only by name, as a forgery', async () => {
    const toy = await started(
      '- { when: { at: after-leader-send }, inject: [duplicate, term: { add: 1 }] }',
      '- { when: { at: after-leader-send, message: proposal }, inject: [duplicate] }',
    );
    await toy.toN2(
      ['snapshot', 'once'],
      ['proposal', 'unasked'],
      ['append', 'a'],
      ['proposal', 'b'],
      ['append', 'c'],
    );
    await toy.arrival('n2', 'c');
    expect(toy.received.n2).toEqual(['once', 'unasked', 'a@3', 'a@3', 'b', 'b', 'c']);
    expect(['a', 'b'].map((label) => toy.recordOf(label).faults[0].model)).toEqual(['protocol', 'forged']);
  });

  test('can come later, and its record waits to show when', async () => {
    const toy = await started('- { when: { at: before-leader-send }, inject: [duplicate: 1h] }');
    toy.proxy.tracer.takeComplete();
    await toy.toN2(['append', 'a'], ['append', 'b']);
    toy.sockets.get('n1n2').end();
    expect(toy.proxy.tracer.takeComplete()).toEqual([]);
    await toy.proxy.injections.heal();
    await toy.arrival('n2', 'closed');
    expect(toy.received.n2).toEqual(['a', 'b', 'a', 'closed']);
    const [a, b] = toy.proxy.tracer.takeComplete();
    expect([a.deliveredMs < b.deliveredMs, b.deliveredMs < a.faults[0].deliveredMs]).toEqual([true, true]);
  });
});

test('a reordered message goes behind that many others, and then its timer is over', async () => {
  const toy = await started(
    '- { when: { at: before-leader-send }, inject: [reorder: { behind: 2, for: 1h }] }',
  );
  await toy.toN2(['append', 'a'], ['append', 'b'], ['append', 'c'], ['append', 'd']);
  await toy.arrival('n2', 'd');
  expect(toy.received.n2).toEqual(['b', 'c', 'a', 'd']);
  expect(toy.recordOf('a').faults).toMatchObject([{ fault: 'reorder', model: 'protocol', overtakenBy: 2 }]);
  expect(toy.proxy.progress).toBe('done');
});

test('a reordered message that nothing follows is delivered in the end', async () => {
  const toy = await started('- { when: { at: before-leader-send }, inject: [reorder: { for: 1ms }] }');
  await toy.toN2(['append', 'a']);
  await toy.arrival('n2', 'a');
  expect(toy.recordOf('a').faults).toMatchObject([{ overtakenBy: 0 }]);
});

test.for([
  ['before-follower-receive', []],
  ['after-follower-receive', ['a']],
])('a reset at %s reaches the sender as one', async ([at, delivered]) => {
  const toy = await started(`- { when: { at: ${at} }, inject: [reset] }`);
  const failure = once(toy.sockets.get('n1n2'), 'error');
  await toy.toN2(['append', 'a']);
  expect((await failure)[0].code).toBe('ECONNRESET');
  expect(toy.delivered('a')).toEqual(delivered);
  expect(toy.recordOf('a').faults).toEqual([{ step: 0, fault: 'reset', at, model: 'network' }]);
});

test('a match tests values exactly, beyond 2^53 too', async () => {
  const big = 2n ** 60n;
  const toy = await started(`
- when: { at: before-leader-send, where: { term: { above: ${big}, below: ${big + 2n} }, entries: 0 } }
  inject: [drop]
- { when: { at: before-leader-send, where: { label: e } }, inject: [drop] }`);
  const terms = { a: big, b: big + 1n, c: big + 1n, d: big + 2n, e: big + 2n };
  for (const [label, term] of Object.entries(terms)) await toy.send('n1', 'n2', 'append', label, term);
  expect(toy.delivered(...Object.keys(terms))).toEqual(['a', 'c', 'd']);
});

test('an event step waits for its node, and keeps it', async () => {
  const toy = await started(
    '- { when: { event: election, node: follower-2, as: rival }, inject: [read: { node: rival }] }',
  );
  await toy.send('n2', 'n1', 'vote', 'a', 3);
  expect(toy.operations).toEqual([]);
  await toy.send('n3', 'n1', 'vote', 'b', 3);
  expect(toy.operations).toMatchObject([{ kind: 'read', node: 'n3', key: 'x' }]);
});

test('the next step waits for an operation only if asked, and the round for all of them', async () => {
  const toy = await started(
    onCue('read: { node: n2 }'),
    onCue('write: { node: leader, wait: true }'),
    '- { when: { after: 0s }, inject: [] }',
  );
  for (let cue = 0; cue < 3; cue++) await toy.cue();
  expect(toy.proxy.fired).toEqual([1, 1, 0]);
  const [read, write] = toy.operations;
  write.end();
  await vi.waitUntil(() => toy.proxy.fired[2] === 1);
  expect(toy.proxy.progress).toBe('busy');
  read.end();
  await vi.waitUntil(() => toy.proxy.progress === 'done');
});
