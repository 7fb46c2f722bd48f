// Each rule on a few written messages: what breaks it, and what only looks as if it did.
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { TraceDigest } from '../../../checker/trace-digest.ts';
import { allInvariants } from '../../../protocols/index.ts';
import { SEEDED } from '../../support/codecs.ts';
import { modelTrace } from '../../support/model-raft.ts';
import { judge } from '../../support/judge.ts';

function findingsIn(records) {
  const digest = new TraceDigest(allInvariants());
  for (const record of records) digest.add(record);
  return judge({ ...digest.observations(), crashes: [], history: [] }).findings;
}

/** Messages are read at 0, 1, 2... ms, and delivered at once unless they say otherwise. */
const timed = (messages) => messages.map((each, ms) => ({ ms, id: ms, deliveredMs: ms, ...each }));
const checksIn = (messages) => findingsIn(timed(messages)).map(({ check }) => check);

/** `route` is the sender's letter and the receiver's. */
function message(kind, route, term, raft = {}, rest = {}) {
  const [from, to] = route;
  const ends = { from, to, connection: [...route].sort().join('') };
  return {
    kind: 'message',
    ...ends,
    message: kind,
    type: kind,
    term: String(term),
    group: '',
    entries: 0,
    fields: {},
    raft,
    ...rest,
  };
}

/** `terms` are those of the entries that follow `base`, which is an index and a term. */
function append(
  route,
  term,
  { base = [0, 0], terms = [], commit = 0, digest = 'x', ...raft } = {},
  rest = {},
) {
  const log = terms.map((of, place) => ({ index: String(base[0] + 1 + place), term: String(of), digest }));
  const facts = { base: { index: String(base[0]), term: String(base[1]) }, commit: String(commit), ...raft };
  return message(log.length > 0 ? 'append' : 'empty-append', route, term, facts, {
    log,
    entries: log.length,
    ...rest,
  });
}

const grant = (route, term, rest = {}) => message('vote-reply', route, term, { accepts: true }, rest);
const ack = (route, term, matched) =>
  message('append-reply', route, term, { accepts: true, matched: String(matched) });

const rule = (check, { breaks, keeps }) =>
  describe(check, () => {
    test.for(Object.entries(breaks))('is found in %s', ([, messages]) => {
      expect(checksIn(messages)).toEqual([check]);
      const elsewhere = [...messages.slice(0, -1), { ...messages.at(-1), group: 'other' }];
      expect(checksIn(elsewhere), 'across groups').toEqual([]);
    });
    test.for(Object.entries(keeps))('is not found in %s', ([, messages]) =>
      expect(checksIn(messages)).toEqual([]),
    );
  });

rule('two-leaders', {
  breaks: {
    'a heartbeat and a snapshot of one term': [message('heartbeat', 'ac', 2), message('snapshot', 'bc', 2)],
    'claims that were never delivered': [append('ac', 2, {}, { deliveredMs: undefined }), append('bc', 2)],
  },
  keeps: {
    'an old leader that goes on sending': [append('ac', 2), append('bc', 3), append('ac', 2)],
    'terms that differ only beyond 53 bits': [append('ac', 2n ** 64n - 2n), append('bc', 2n ** 64n - 1n)],
  },
});

const asked = (route, term) => message('vote', route, term, { turn: 0 });
const pairedGrant = (route, term) => message('vote-reply', route, term, { turn: 0, accepts: true });

rule('two-votes', {
  breaks: {
    'grants on either side of a restart': [
      grant('ca', 2),
      { kind: 'fault', fault: 'restart' },
      grant('cb', 2),
    ],
    'grants after a wipe is over': [
      ...['start', 'end'].map((phase) => ({ kind: 'fault', fault: 'wipe', node: 'c', phase })),
      grant('ca', 2),
      grant('cb', 2),
    ],
    'paired grants': [asked('ac', 3), pairedGrant('ca', 3), asked('bc', 3), pairedGrant('cb', 2)],
  },
  keeps: {
    'grants on either side of a wipe, whenever in it the data went': [
      { kind: 'fault', fault: 'wipe', node: 'c', phase: 'start' },
      grant('ca', 2),
      { kind: 'fault', fault: 'wipe', node: 'c', phase: 'end' },
      grant('cb', 2),
    ],
    'a repeated grant': [grant('ca', 2), grant('ca', 2)],
    'pre-votes': ['ca', 'cb'].map((route) => grant(route, 2, { message: 'pre-vote-reply' })),
    'replies of which the codec does not say that they grant': ['ca', 'cb'].map((route) =>
      message('vote-reply', route, 2),
    ),
    'a candidate that grants another': [message('vote', 'ca', 2), grant('cb', 2)],
    "a grant that carries the voter's former term": [
      asked('ac', 2),
      pairedGrant('ca', 2),
      asked('bc', 3),
      pairedGrant('cb', 2),
    ],
  },
});

const showsThree = message('vote', 'cb', 3);
const entryTwo = (rest = {}) => append('ac', 2, { base: [1, 2], terms: [2] }, rest);
const paired = (kind, rest = {}) => message(kind, 'ac', 2, { turn: 7 }, rest);
const pairedAck = (kind, turn = 7) => message(kind, 'ca', 3, { turn, accepts: true });

rule('stale-term-accepted', {
  breaks: {
    'an append that was held until then': [entryTwo({ deliveredMs: 1.5 }), showsThree, ack('ca', 2, 2)],
    'an ack beyond all that came in time': [
      append('ac', 2, { terms: [2] }),
      showsThree,
      entryTwo(),
      ack('ca', 2, 2),
    ],
    'a late vote': [showsThree, message('vote', 'ac', 2), grant('ca', 2)],
    'a paired reply, whatever its term': [showsThree, paired('heartbeat'), pairedAck('heartbeat-reply')],
  },
  keeps: {
    'an ack that is read late': [entryTwo(), showsThree, ack('ca', 2, 2)],
    'an ack that a timely copy explains': [entryTwo(), showsThree, entryTwo(), ack('ca', 2, 2)],
    'a refusal': [showsThree, entryTwo(), message('append-reply', 'ca', 3)],
    'the reply to another request': [showsThree, paired('heartbeat'), pairedAck('heartbeat-reply', 6)],
    'a term shown only by a pre-vote': [message('pre-vote', 'cb', 3), entryTwo(), ack('ca', 2, 2)],
    'term 0': [
      showsThree,
      message('proposal', 'ac', 0),
      message('proposal-reply', 'ca', 0, { accepts: true }),
    ],
    'a snapshot whose body took a while': [
      paired('snapshot', { deliveredMs: 1.5 }),
      showsThree,
      pairedAck('snapshot-reply'),
    ],
  },
});

const commitsFive = append('ab', 2, { commit: 5 });

rule('commit-fell', {
  breaks: { 'two appends': [commitsFive, append('ab', 2, { commit: 4 })] },
  keeps: {
    'another connection': [commitsFive, append('ab', 2, { commit: 4 }, { connection: 9 })],
    'another term': [commitsFive, append('ab', 3, { commit: 4 })],
    'a heartbeat': [commitsFive, message('heartbeat', 'ab', 2, { commit: '0' })],
    'an unordered route': [commitsFive, append('ab', 2, { commit: 4, isUnordered: true })],
  },
});

const holding = (route, term, digest, base = [4, 2], of = 2) =>
  append(route, term, { base, terms: [of], digest });

rule('entries-differ', {
  breaks: { "two leaders' appends": [holding('ab', 2, 'x'), holding('bc', 3, 'y')] },
  keeps: {
    'entries of different terms': [holding('ab', 2, 'x'), holding('bc', 3, 'y', [4, 2], 3)],
    proposals: ['x', 'y'].map((digest) => ({ ...holding('ab', 2, digest), message: 'proposal' })),
    "the founders' own first entries": [holding('ab', 2, 'x', [0, 0], 1), holding('bc', 3, 'y', [0, 0], 1)],
  },
});

const twoEntries = append('ab', 2, { terms: [2, 2] });
const commitsFirst = append('ab', 2, { base: [2, 2], commit: 1 });
const replacesFirst = (term) => append('cb', term, { terms: [term] });

rule('committed-entry-replaced', {
  breaks: {
    "the next leader's append": [twoEntries, commitsFirst, replacesFirst(3)],
    'a commit that is read after it': [twoEntries, replacesFirst(3), commitsFirst],
    'an older entry that a later term committed': [
      twoEntries,
      append('ba', 3, { base: [2, 2], terms: [3], commit: 3 }),
      replacesFirst(4),
    ],
  },
  keeps: {
    'an entry above the commit': [twoEntries, commitsFirst, append('cb', 3, { base: [1, 2], terms: [3] })],
    'an earlier leader': [append('ab', 4, { terms: [4], commit: 1 }), replacesFirst(3)],
    "a deposed leader's append, filled from its new log": [
      twoEntries,
      append('ca', 3, { terms: [3], commit: 1 }),
      append('ab', 2, { base: [1, 3], commit: 1 }),
      append('cb', 3, { terms: [3] }),
    ],
    'an append of an old term with a commit from a new one': [
      twoEntries,
      replacesFirst(3),
      grant('ba', 4),
      commitsFirst,
    ],
  },
});

describe('a forged message', () => {
  const forged = (rest) => append('ac', 2, {}, { faults: [{ model: 'forged' }], ...rest });

  test.for([
    ['ends the judging once it is delivered', {}, []],
    ['does not while it is on its way', { deliveredMs: 5 }, ['two-leaders']],
    ['does not if it is lost', { deliveredMs: undefined }, ['two-leaders']],
    ['does with the head of a snapshot', { message: 'snapshot', deliveredMs: undefined }, []],
  ])('%s', ([, rest, checks]) => expect(checksIn([forged(rest), append('bc', 2)])).toEqual(checks));

  test('excuses nothing that came before it', () => {
    expect(checksIn([grant('ca', 2), grant('cb', 2), forged({})])).toEqual(['two-votes']);
  });
});

test('a rule is reported once, with the messages that contradict each other and without their payloads', () => {
  const [finding, ...more] = findingsIn(
    timed([holding('ac', 2, 'x'), grant('ca', 2), append('bc', 2), append('bc', 2)]),
  );
  expect(more).toEqual([]);
  expect(finding.summary).toBe('a and b both led term 2');
  expect(finding.evidence.messages.map(({ id, log }) => [id, log])).toEqual([
    [0, undefined],
    [2, undefined],
  ]);
});

test('a long trace makes it forget old entries, and it still judges recent ones', () => {
  const many = Array.from({ length: 25_000 }, (_, index) => holding('ab', 2, 'x', [index, 2]));
  const after = (index) => checksIn([...many, holding('ab', 2, 'y', [index, 2])]);
  expect([after(1), after(20_000)]).toEqual([[], ['entries-differ']]);
});

test('no run of a correct Raft is flagged, whatever happens to its messages', () => {
  let conflicts = 0;
  const holds = (seed) => {
    const trace = modelTrace(seed, 2000);
    expect(findingsIn(trace)).toEqual([]);
    const entries = trace.flatMap(({ log }) => log);
    const distinct = (field) => new Set(entries.map((entry) => entry[field])).size;
    if (distinct('digest') > distinct('index') && trace.some(({ raft }) => raft.commit > 0)) conflicts++;
  };
  fc.assert(fc.property(fc.nat(), holds), { ...SEEDED, numRuns: 40 });
  expect(conflicts, 'runs in which entries were both committed and replaced').toBeGreaterThan(20);
});
