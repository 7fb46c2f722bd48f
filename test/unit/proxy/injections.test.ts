// Several injections at once in the real proxy, steered as the control API does it.
import { expect, test, vi } from 'vitest';
import { readInjectionRequest, readWaitRequest } from '../../../api/control/requests.ts';
import { liveControlOf } from '../../../agent/live-control.ts';
import { toyCluster } from '../../support/toy-cluster.ts';

const vocabulary = { nodes: ['n1', 'n2', 'n3'], nativeTypes: [], events: ['election', 'leader'] };

/** n1 leads. */
async function steered() {
  const toy = await toyCluster('  []');
  await toy.start();
  const agent = liveControlOf(() => toy.proxy);
  const inject = (what, repeat?) => {
    const request = typeof what === 'string' ? { rule: what } : { steps: what };
    return agent.addInjection(readInjectionRequest({ ...request, repeat }, vocabulary));
  };
  const waitFor = (match, limitMs = 10_000) =>
    agent.waitFor(readWaitRequest({ for: match }, vocabulary).for, limitMs);
  const states = () => agent.status().injections.map(({ state }) => state);
  return { ...toy, agent, inject, waitFor, states };
}

test('injections count apart, are told apart in the trace, and heal apart', async () => {
  const toy = await steered();
  await toy.inject('drop the next two appends to n2');
  await toy.inject('drop all messages to n2');
  for (const label of ['a', 'b', 'c']) await toy.send('n1', 'n2', 'append', label);
  await toy.send('n3', 'n2', 'vote-reply', 'from-a-follower');
  const causes = ['a', 'b', 'c', 'from-a-follower'].map((label) =>
    toy.recordOf(label).faults.map(({ injection }) => injection),
  );
  expect(causes).toEqual([[1], [1], [2], [2]]);
  expect(toy.agent.status().injections).toMatchObject([
    { id: 1, state: 'done', steps: [{ fired: 2, times: 2 }] },
    { id: 2, state: 'in-force', steps: [{ fired: 2, times: undefined }] },
  ]);

  await toy.inject('pause n3');
  expect(await toy.agent.healInjections({ id: 2 })).toMatchObject([{ id: 2, state: 'healed' }]);
  await toy.send('n1', 'n2', 'append', 'd');
  await toy.arrival('n2', 'd');
  expect([toy.received.n2, toy.calls]).toEqual([['d'], ['pause n3']]);
  expect(toy.states()).toEqual(['done', 'healed', 'in-force']);
  expect(toy.agent.status().members[2].process).toBe('paused');
});

test('a message that two injections delay waits for both', async () => {
  const toy = await steered();
  await toy.inject('delay one append by 1h');
  await toy.inject('delay one append by 2h');
  await toy.send('n1', 'n2', 'append', 'a');
  await toy.agent.healInjections({ id: 2 });
  expect(toy.recordOf('a').deliveredMs).toBeUndefined();
  await toy.agent.healInjections({ id: 1 });
  await toy.arrival('n2', 'a');
});

test.for(['delay all appends by 1h', 'slow n1 by 1h', 'hold appends', 'isolate n2', 'limit n1 to 1B/s'])(
  '"%s" ends with all or alone, works again, and counts what it touches meanwhile',
  async (rule) => {
    const toy = await steered();
    for (const label of ['first', 'second']) {
      await toy.inject(rule);
      await toy.send('n1', 'n2', 'append', label);
      const { steps, faults } = toy.agent.status().injections.at(-1);
      expect(faults[0]?.touched ?? steps[0].fired).toBe(1);
      await toy.send('n3', 'n1', 'other', `after-${label}`);
      expect(toy.recordOf(label).deliveredMs).toBeUndefined();
      await toy.agent.healInjections(label === 'first' ? {} : { id: 2 });
      await toy.arrival('n2', label);
    }
  },
);

test('healing one injection resets the connection that it stalled', async () => {
  const toy = await steered();
  await toy.inject([{ when: { at: 'after-leader-send' }, inject: [{ drop: 'stall' }] }]);
  await toy.send('n1', 'n2', 'append', 'a');
  expect(toy.states()).toEqual(['in-force']);
  await toy.agent.healInjections({ id: 1 });
  await toy.arrival('n2', 'closed');
});

test('a sequence that repeats starts over only once its faults have ended', async () => {
  const toy = await steered();
  await toy.inject('pause n2', true);
  await toy.send('n1', 'n3', 'append', 'a');
  expect(toy.agent.status().injections[0].steps[0].fired).toBe(1);
  await toy.inject('resume n2');
  await vi.waitFor(() => expect(toy.calls).toEqual(['pause n2', 'resume n2', 'pause n2']));
});

test('status and waits are up to date while the trace is held back', async () => {
  const toy = await steered();
  await toy.inject('isolate the leader');
  await toy.send('n1', 'n2', 'append', 'held');
  const [vote, elected] = [
    toy.waitFor({ message: 'vote', to: 'follower-2' }),
    toy.waitFor({ event: 'leader' }),
  ];
  const never = toy.waitFor({ message: 'vote', from: 'n3' }, 1);
  await toy.send('n2', 'n3', 'pre-vote', 'another-kind', 3);
  await toy.send('n2', 'n3', 'vote', 'condition', 3);
  expect(toy.agent.status().members.map(({ role }) => role)).toEqual(['leader', 'candidate', undefined]);
  await toy.send('n2', 'n3', 'heartbeat', 'won', 3);

  expect(await Promise.all([vote, elected, never])).toMatchObject([
    { fields: { label: 'condition' } },
    { node: 'n2', term: '3' },
    undefined,
  ]);
  expect(toy.agent.status()).toMatchObject({ leader: 'n2', members: [{ term: '2' }, { term: '3' }, {}] });
  expect(toy.proxy.tracer.takeComplete()).not.toContainEqual(await elected);
});

test('only so many finished injections are remembered, and every open one', async () => {
  const toy = await steered();
  await toy.inject('drop votes');
  for (let count = 0; count < 110; count++) await toy.inject([{ when: { after: '0' }, inject: [] }]);
  await toy.agent.healInjections({ id: 111 });
  const ids = toy.agent.status().injections.map(({ id }) => id);
  expect([ids.length, ids[0], ids[1]]).toEqual([101, 1, 12]);
});

test.for([
  [{}, 'expected one of "rule", "steps" and "file"'],
  [{ rule: 'kill n1', file: '[]' }, 'expected one of'],
  [{ rul: 'kill n1' }, 'did you mean "rule"?'],
  [{ steps: [] }, 'has no steps'],
  [{ steps: [{ when: { after: '0' }, inject: ['drop'] }] }, 'step 0: inject: drop needs a message'],
  [{ file: 'version: 1\nsteps:\n- when: { aftr: 1s }', title: 'f.yml' }, 'f.yml:3: unknown key "aftr"'],
])('the injection %j is refused', ([request, cause]) => {
  expect(() => readInjectionRequest(request, vocabulary)).toThrow(cause);
});

test.for([
  [{}, 'expected "event"'],
  [{ event: 'leader', to: 'n1' }, 'expected "event"'],
  [{ message: 'vote', node: 'n1' }, 'expected "event"'],
  [{ event: 'leader', node: 'n9' }, 'unknown node "n9"'],
])('a wait for %j is refused', ([match, cause]) => {
  expect(() => readWaitRequest({ for: match }, vocabulary)).toThrow(cause);
});
