// What keeps a round, or a series of rounds, from passing although nothing failed.
import { describe, expect, test } from 'vitest';
import { reproducerOf } from '../../../campaign/findings/reproducer.ts';
import { basisOf } from '../../../checker/tested/basis.ts';
import { refusingMembersOf } from '../../../checker/tested/workload.ts';
import { TraceDigest } from '../../../checker/trace-digest.ts';
import { allInvariants } from '../../../protocols/index.ts';
import { stillRefusing, whyTooFewJudged } from '../../../model/records/basis.ts';
import { FIRST_STEP_NUMBER } from '../../../model/records/history.ts';
import { judge } from '../../support/judge.ts';

const message = (from, more = {}) => ({
  kind: 'message',
  ms: 50,
  from,
  to: 'x',
  message: 'other',
  type: 'M',
  fields: {},
  ...more,
});
const faulted = (fault) => message('a', { faults: [{ step: 0, model: 'network', ...fault }] });
const ended = (fault, touched, node = 'a') => ({
  kind: 'fault',
  phase: 'end',
  ms: 50,
  step: 0,
  fault,
  node,
  touched,
});
const calls = (count, f, ending) =>
  Array(count)
    .fill(['invoke', 'ok'])
    .flat()
    .map((type) => ({
      process: 0,
      type,
      f,
      key: 'k',
      value: null,
      node: 'a',
      ms: 100,
      ...(type === 'ok' && ending),
      ...(ending?.process && { process: ending.process }),
    }));
const FAILS = { type: 'fail', error: 'HTTP 500' };

function observed({ trace = [], ...rest }) {
  const digest = new TraceDigest(allInvariants());
  for (const record of [message('a'), message('b'), ...trace]) digest.add(record);
  return { crashes: [], history: [], ...digest.observations(), ...rest };
}

const doubtsOf = (round) => judge(observed(round)).doubts;

describe('traffic', () => {
  const peering = { codec: 'etcd', members: ['a', 'b', 'c'], connected: ['a', 'b'], unreadable: [] };

  test.for([
    ['a member that bypassed the proxy', {}, /^no peer traffic of c reached the proxy: .*peer-port/],
    [
      'a member that the codec never understood',
      { connected: ['c'] },
      /^the etcd codec read no message .* of c: .*"codec"/,
    ],
    [
      'a connection that the codec gave up on',
      { members: ['a'], unreadable: ['cannot read'] },
      /^cannot read$/,
    ],
  ])('with %s is untested', ([, changes, reason]) => {
    expect(doubtsOf({ peering: { ...peering, ...changes } })).toEqual([expect.stringMatching(reason)]);
  });

  test('may lack a member that a fault silenced, but not all of them', () => {
    expect(doubtsOf({ peering, trace: [ended('kill', 1, 'c')] })).toEqual([]);
    expect(doubtsOf({ peering, hadFaults: true, traffic: { messages: 0, senders: [] } })).toHaveLength(1);
  });
});

describe('a step', () => {
  test.for([
    [{ fired: 0, faults: ['drop'] }, [], 'step 0 never fired'],
    [{ fired: 0, injection: 2 }, [], 'injection 2, step 0 never fired'],
    [{ times: 3, faults: ['drop'] }, [faulted({ fault: 'drop' })], 'step 0 fired only 1 of 3 times'],
    [{ faults: ['resume'] }, [ended('resume', 0)], 'step 0: resume on a touched nothing'],
    [
      { faults: ['kill', 'kill'] },
      [ended('kill', 1), ended('kill', 0, 'b')],
      'step 0: kill on b touched nothing',
    ],
    [{ faults: ['term'] }, [], 'step 0: term touched nothing'],
    [
      { faults: ['reorder'] },
      [faulted({ fault: 'reorder', overtakenBy: 0 })],
      'step 0: reorder touched nothing',
    ],
    [{ faults: ['duplicate'] }, [faulted({ fault: 'duplicate' })], 'step 0: duplicate touched nothing'],
  ])('that was not carried out is no pass unless it is optional: %#', ([outcome, trace, reason]) => {
    const step = { step: 0, fired: 1, times: 1, ...outcome };
    expect(doubtsOf({ steps: [step], trace })).toEqual([reason]);
    expect(doubtsOf({ steps: [{ ...step, optional: true }], trace })).toEqual([]);
  });

  test('is not carried out while its episode has passes left, which is said once', () => {
    const doubtsAfter = (made, optional?) =>
      doubtsOf({
        steps: [0, 1].map((step) => ({ step, fired: 1, times: 1, optional, passes: { made, asked: 62 } })),
      });
    expect(doubtsAfter(1)).toEqual(['the sequence ended after 1 of the 62 passes of an episode']);
    expect([doubtsAfter(62), doubtsAfter(1, true)]).toEqual([[], []]);
  });

  test('is carried out if each fault touched something in any of its firings', () => {
    const steps = [{ step: 0, fired: 2, times: 2, faults: ['restart', 'write', 'release'] }];
    expect(doubtsOf({ steps, trace: [ended('restart', 1), ended('restart', 0)] })).toEqual([]);
  });
});

describe('a workload', () => {
  const trace = [faulted({ fault: 'drop' })];

  test.for([[[]], [trace]])('with a kind of operation that always fails is no pass: %#', ([records]) => {
    const history = [...calls(1, 'write', { value: 1 }), ...calls(10, 'leased', FAILS)];
    expect(doubtsOf({ history, trace: records })).toEqual(['all 10 tries of "leased" failed: HTTP 500']);
    expect(doubtsOf({ history: [...history, ...calls(1, 'leased', { value: [] })], trace: records })).toEqual(
      [],
    );
  });

  test('that succeeded only before the first fault is no pass', () => {
    const history = [...calls(20, 'read', { ms: 10 }), ...calls(2, 'read', FAILS)];
    expect(doubtsOf({ history, trace })).toEqual([
      'no operation of the workload succeeded after the first fault: HTTP 500',
    ]);
  });

  test("does not include a step's operations, which may be meant to fail", () => {
    expect(doubtsOf({ history: calls(10, 'read', { ...FAILS, process: FIRST_STEP_NUMBER }), trace })).toEqual(
      [],
    );
  });

  test('rests only on what succeeded, and names a member that served nothing', () => {
    const round = observed({
      history: [...calls(3, 'read'), ...calls(2, 'read', { ...FAILS, node: 'b' })],
      trace,
    });
    expect(basisOf(round)).toMatchObject({ operations: 5, succeeded: 3, decoded: 3, faults: 1 });
    expect(refusingMembersOf(round)).toEqual([{ node: 'b', operations: 2, error: 'HTTP 500' }]);
  });
});

test('a cluster that does not serve is to blame only if a fault was applied', () => {
  const recovery = {
    committed: false,
    waitedMs: 9000,
    replicas: [{ node: 'a', error: 'database space exceeded' }],
  };
  expect(judge(observed({ recovery }))).toEqual({
    findings: [],
    doubts: [
      expect.stringMatching(/^with no fault applied, no member committed .* database space exceeded$/),
    ],
  });
  expect(judge(observed({ recovery, hadFaults: true })).findings).toMatchObject([
    { check: 'no-committed-write' },
  ]);
});

test.for([
  [0, 0, 'no round was run'],
  [0, 3, 'starved'],
  [1, 4, 'only 1 of 4 rounds could be judged; of the last other one: starved'],
  [6, 10, expect.stringContaining('only 6 of 10')],
  [2, 3, undefined],
])('%i judged rounds of %i', ([judged, rounds, reason]) => {
  expect(whyTooFewJudged(judged, rounds, 'starved')).toEqual(reason);
});

test('a campaign names only the members that refused everything in every round', () => {
  const refusing = (...nodes) => nodes.map((node) => ({ node, operations: 5, error: 'no' }));
  const rounds = [refusing('follower', 'learner'), refusing('learner', 'leader')];
  expect(rounds.reduce(stillRefusing, undefined)).toEqual([{ node: 'learner', operations: 10, error: 'no' }]);
});

describe('a finding', () => {
  const drop = { when: { kind: 'message', at: 'before-leader-send' }, times: 3, inject: [{ kind: 'drop' }] };
  const wait = { when: { kind: 'after', ms: 700 }, times: 1, inject: [] };

  test.for([
    ['keeps steps that all fired', [drop, wait], [3, 1], [], [drop, wait]],
    [
      'keeps the time for which its round awaited a step',
      [drop, wait, drop],
      [3, 0, 0],
      [],
      [{ ...drop, lingerMs: 700 }],
    ],
    [
      'asks for no more firings than there were',
      [drop, wait],
      [2, 0],
      [],
      [{ ...drop, times: 2, lingerMs: 4000 }],
    ],
    [
      'does not depend on a fault that touched nothing',
      [drop],
      [3],
      [{ step: 0 }],
      [{ ...drop, optional: true }],
    ],
    ['has no step if none fired', [drop], [0], [], []],
  ])('%s', ([, sequence, firings, touchedNothing, expected]) => {
    const outcome = { findings: [], steps: firings.map((fired) => ({ fired })), touchedNothing };
    expect(reproducerOf({ sequence }, outcome, 4000).spec.sequence).toEqual(expected);
  });
});
