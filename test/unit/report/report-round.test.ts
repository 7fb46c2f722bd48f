// What a round's page is given. The findings come from the real oracles, so their evidence has its real shape.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { LogTimes } from '../../../campaign/recording/log-times.ts';
import { TraceDigest } from '../../../checker/trace-digest.ts';
import { allInvariants } from '../../../protocols/index.ts';
import { Track } from '../../../report/page/browser/diagram/track.ts';
import { RecordWindow } from '../../../report/page/round/record-window.ts';
import { readRoundPage } from '../../../report/page/round/round.ts';
import { folderWith, parseJsonLines, ROOT } from '../../support/files.ts';
import { judge } from '../../support/judge.ts';

const TIMES = readFileSync(join(ROOT, 'test/fixtures/formats/v1/log-times.jsonl'), 'utf8');

const lines = (records: object[]) => records.map((record) => `${JSON.stringify(record)}\n`).join('');
const state = (ms, node, point, term) => ({
  kind: 'state',
  ms,
  node,
  point,
  term,
  source: 'wire',
  group: 'g',
});
const fault = (ms, kind, phase, more) => ({ kind: 'fault', ms, step: 0, fault: kind, phase, ...more });
const exit = (ms, node) => ({ kind: 'state', ms, node, point: 'exit', source: 'process' });

function message(ms, from, to, kind, more = {}) {
  const usual = {
    type: kind,
    term: '2',
    entries: 0,
    fields: {},
    id: ms,
    connection: 1,
    group: 'g',
    deliveredMs: ms + 1,
  };
  return { kind: 'message', ms, from, to, message: kind, ...usual, ...more };
}

/** One operation on n1, which takes 5 ms. */
function call(ms, f, value, ending = {}) {
  const event = { process: 1, f, key: 'k', value, node: 'n1' };
  return [
    { ...event, type: 'invoke', ms },
    { ...event, type: 'ok', ms: ms + 5, ...ending },
  ];
}

function settled(...copies) {
  const replicas = copies.map((values, index) => ({ node: `n${index + 1}`, values }));
  return { committed: true, waitedMs: 1000, replicas };
}

function pageOf({ trace = [], history = [], files = {}, ...observed }) {
  const digest = new TraceDigest(allInvariants());
  for (const record of trace) digest.add(record);
  const { findings } = judge({
    crashes: [],
    ...digest.observations(),
    hadFaults: true,
    history,
    ...observed,
  });
  return readRoundPage(
    folderWith({
      'trace.jsonl': lines(trace),
      'history.jsonl': lines(history),
      'result.json': JSON.stringify({ version: 1, verdict: 'fail', findings }),
      ...files,
    }),
  );
}

const LOGS = { 'logs/times.jsonl': TIMES, 'logs/n1.log': 'starting\n\npanic: no\n', 'logs/n2.log': 'fine\n' };
const lease = { id: '1', ttlMs: 4000 };
const txn = (read, write, revision?) => ({ read, write, revision });
const stalled = (replicas) => ({ committed: false, waitedMs: 9000, replicas });

test.for([
  [
    'linearizability',
    { history: [...call(0, 'write', 1), ...call(10, 'write', 2), ...call(20, 'read', 1)] },
    'A client read a value that had already been overwritten.',
    [/^5 n1 ackn.* write 1/, /^15 n1 ackn.* write 2/, /^25 n1 answers a client's read with 1/],
  ],
  [
    'lost-write',
    { history: [...call(0, 'write', 1), ...call(10, 'write', 2)], recovery: settled({ k: 1 }) },
    'A write was acknowledged and then lost.',
    [/^5 n1 .* write 1/, /^15 n1 .* write 2/, /^15 At the end, n1 holds 1 in k/],
  ],
  [
    'replicas-differ',
    { history: call(0, 'write', 1, { type: 'info', error: 'timeout' }), recovery: settled({ k: 1 }, {}) },
    'The nodes held different data after the cluster had settled.',
    [/write 1 unknown: timeout/, /n1 holds 1 in k/, /n2 holds nothing in k/],
  ],
  [
    'duplicate-insert',
    { history: call(0, 'append', 7), recovery: settled({ k: [7, 7] }) },
    'One insert was applied more than once.',
    [/^5 n1 .* append 7/, /n1 holds 2 copies of 7/],
  ],
  [
    'early-expiry',
    { history: [...call(0, 'grant', lease), ...call(100, 'leased', [])] },
    'A key vanished although its lease was being kept alive.',
    [/^5 .* lease request/, /^105 .* with 0 keys/, /^105 That list lacks k, whose lease has 3895 ms/],
  ],
  [
    'unwritten-read',
    { history: call(0, 'read', 9, { level: 'stale' }) },
    'A client read a value that nobody had written.',
    [/^5 .* read with 9/],
  ],
  [
    'transaction-cycle',
    { history: [...call(0, 'txn', txn({ a: null }, { a: 1 })), ...call(10, 'txn', txn({ a: null }, {}))] },
    'Transactions saw each other in a way that no order explains.',
    [
      /^5 .* txn writing {"a":1}/,
      /^5 .* because it returned before/,
      /^15 .* txn/,
      /^15 .* the next replaced/,
    ],
  ],
  [
    'watch-gap',
    {
      history: [
        ...call(0, 'txn', txn({ k1: null }, { k1: 1 }, 1)),
        ...call(10, 'txn', txn({ k2: null }, { k2: 2 }, 2)),
        ...call(20, 'watch', { from: 1, changes: [{ revision: 2, key: 'k2', value: 2 }] }),
      ],
    },
    'A watch skipped a change.',
    [/^5 .* txn writing {"k1":1}/, /^25 .* with 1 change/, /^25 That stream is wrong about {"revision":1/],
  ],
  [
    'two-leaders',
    { trace: [message(3, 'n1', 'n3', 'heartbeat'), message(8, 'n2', 'n3', 'heartbeat')] },
    'Two nodes led the same term.',
    [/^3 n1 sends heartbeat to n3 in term 2/, /^8 n2 sends heartbeat to n3 in term 2/],
  ],
  [
    'panic',
    { trace: [exit(1010, 'n1')], crashes: [{ node: 'n1', fatalLine: 'panic: no', output: ['panic: no'] }] },
    'A node hit a fatal error.',
    [/^1000.5 n1 prints: panic: no/, /^1010 n1 exits/],
  ],
  [
    'crash',
    { trace: [exit(1010, 'n2')], crashes: [{ node: 'n2', exitCode: 1, output: ['fine'] }] },
    'A node exited by itself.',
    [/^1010 n2 exits/],
  ],
  [
    'crash',
    { trace: [exit(1010, 'n1')], crashes: [{ node: 'n1', exitCode: 1, output: ['failed: no log'] }] },
    'A node exited by itself.',
    [/n1 prints: failed: no log/, /^1010 n1 exits/],
  ],
  [
    'output-pattern',
    {
      history: call(0, 'write', 1, { type: 'fail', error: 'corrupt' }),
      outputMatches: [{ pattern: '/corrupt/', node: 'n1', source: 'client', line: 'corrupt' }],
    },
    'A node gave output that your patterns call a failure.',
    [/^5 n1 refuses a client's write 1: corrupt/],
  ],
  [
    'no-leader',
    {
      trace: [state(50, 'n1', 'term', '9')],
      recovery: stalled([{ node: 'n1', status: { leads: false, term: '9' } }]),
    },
    'The cluster had no leader after the faults had ended.',
    [/^50 At the end, n1 is in term 9, and does not lead/],
  ],
  [
    'no-committed-write',
    { recovery: stalled([{ node: 'n1', error: 'refused' }]) },
    'The cluster took no more writes after the faults had ended.',
    [/At the end, n1 fails: refused/],
  ],
  [
    'endless-elections',
    {
      trace: [message(40, 'n1', 'n2', 'vote')],
      recovery: { ...settled(), churn: [{ kind: 'elections', latest: [message(40, 'n1', 'n2', 'vote')] }] },
    },
    'Elections never stopped after the faults had ended.',
    [/^40 n1 sends vote to n2/],
  ],
  [
    'check-program',
    { recovery: { ...settled(), check: { status: 1, output: ['wrong sum'] } } },
    'Your check program did not pass after the faults had ended.',
    [/At the end: the check program .* wrong sum/],
  ],
])('%s gets a sentence, and its evidence a place', async ([check, round, expected, captions]) => {
  const { findings } = await pageOf({ ...round, files: LOGS });
  const { sentence, story } = findings.find((finding) => finding.check === check);
  const evidence = story.captions.filter(({ kind }) => kind === 'evidence');
  expect(sentence).toBe(expected);
  expect(evidence.map(({ ms, text }) => `${ms} ${text}`)).toEqual(
    captions.map((caption) => expect.stringMatching(caption)),
  );
  expect([story.focus.fromMs <= evidence[0].ms, story.focus.toMs]).toEqual([true, evidence.at(-1).ms]);
});

test('a check that the page has never heard of gets the sentence of its oracle', async () => {
  const findings = [{ oracle: 'cluster-status', check: 'constructor', summary: 'odd', model: 'network' }];
  const page = await pageOf({
    files: { 'result.json': JSON.stringify({ version: 1, verdict: 'fail', findings }) },
  });
  expect(page.findings).toMatchObject([
    { sentence: 'The cluster did not settle.', story: { captions: [{ text: 'At the end: odd' }] } },
  ]);
});

test('bands follow a node through elections, a late claim, a kill and a crash', async () => {
  const trace = [
    state(1, 'n1', 'term', '2'),
    state(2, 'n1', 'pre-vote', '3'),
    message(3, 'n1', 'n2', 'heartbeat-reply', { raft: { accepts: true } }),
    state(4, 'n1', 'election', '3'),
    state(5, 'n1', 'leader', '3'),
    fault(6, 'kill', 'start', { node: 'n1' }),
    fault(7, 'kill', 'end', { node: 'n1' }),
    state(8, 'n1', 'term', '18446744073709551615'),
    state(9, 'n1', 'leader', '18446744073709551614'),
    exit(10, 'n1'),
    message(11, 'n1', 'n2', 'other'),
  ];
  const { bands } = (await pageOf({ trace })).timeline;
  expect(bands.map(({ fromMs, toMs, role, term }) => `${fromMs}-${toMs} ${role} ${term.slice(-2)}`)).toEqual([
    '1-2 follower 2',
    '2-3 candidate 2',
    '3-4 follower 2',
    '4-5 candidate 3',
    '5-6 leader 3',
    '6-7 down 3',
    '7-8 follower 3',
    '8-10 follower 15',
    '10-11 down 15',
    '11-11 follower 15',
  ]);
});

test("bands follow the roles that members tell of, but no other point of a member's", async () => {
  const logged = (ms, node, point) => ({ kind: 'state', ms, node, point, source: 'log' });
  const trace = [logged(1, 'n1', 'leader'), logged(2, 'n2', 'election'), logged(3, 'n1', 'step-down')];
  const { bands } = (await pageOf({ trace })).timeline;
  expect(bands.map(({ node, role }) => `${node} ${role}`)).toEqual(['n1 leader', 'n1 follower']);
});

test('a member is out from its removal until it has joined, whatever its process does meanwhile', async () => {
  const change = (kind, fromMs, touched) => [
    fault(fromMs, kind, 'start', { node: 'n1' }),
    fault(fromMs + 1, kind, 'end', { node: 'n1', touched }),
  ];
  const trace = [
    state(1, 'n1', 'term', '2'),
    ...change('remove-member', 2, 0),
    ...change('remove-member', 4, 1),
    state(6, 'n1', 'election', '3'),
    exit(7, 'n1'),
    ...change('add-member', 8, 0),
    ...change('add-member', 10, 1),
    message(12, 'n1', 'n2', 'append-reply', { raft: { accepts: true } }),
  ];
  const { bands } = (await pageOf({ trace })).timeline;
  expect(bands.map(({ fromMs, role, term = '' }) => `${fromMs} ${role} ${term}`.trim())).toEqual([
    ...['1 follower 2', '5 removed', '8 joining', '9 removed', '10 joining', '11 follower', '12 follower 2'],
  ]);
});

test.for([
  [{ fault: 'term', term: '18446744073709551614' }, {}, 'term 2 → 18446744073709551614'],
  [{ fault: 'hold' }, { deliveredMs: 1076.4 }, 'held 1,075 ms'],
  [{ fault: 'hold' }, { deliveredMs: undefined }, 'held for good'],
  [{ fault: 'hold', deliveredMs: 1.25 }, {}, 'copied, and the copy held 0.25 ms'],
  [{ fault: 'delay', delayMs: 20 }, {}, 'delayed by 20 ms'],
  [{ fault: 'of-a-later-release' }, {}, 'of-a-later-release'],
])('a message says what a fault did to it: %j', async ([applied, fate, expected]) => {
  const trace = [message(1, 'n1', 'n2', 'vote', { faults: [{ step: 0, ...applied }], ...fate })];
  expect((await pageOf({ trace })).timeline.arrows[0].effects).toEqual([expected]);
});

test.for([
  ['the read on n1 (line 5) returned 1', 'the read on n1 (history.jsonl:5) returned 1'],
  [
    'operations on lines 1, 3 gives their results',
    'operations on lines 1, 3 of history.jsonl gives their results',
  ],
  [
    'operations up to line 9 gives their results',
    'operations up to line 9 of history.jsonl gives their results',
  ],
])('a summary says of which file its lines are: %s', async ([summary, expected]) => {
  const findings = [{ oracle: 'inconsistency', check: 'linearizability', summary, model: 'network' }];
  const page = await pageOf({
    files: { 'result.json': JSON.stringify({ version: 1, verdict: 'fail', findings }) },
  });
  expect(page.findings[0].summary).toBe(expected);
});

test('the story tells each fault once, with the routes that it struck', async () => {
  const routes = ['n1 n2', 'n2 n1', 'n3 n1'].map((route) => ({
    from: route.slice(0, 2),
    to: route.slice(3),
  }));
  const struck = (ms, applied) => message(ms, 'n1', 'n2', 'proposal', { faults: [{ step: 0, ...applied }] });
  const trace = [
    fault(1, 'partition', 'start', { routes }),
    fault(2, 'partition', 'end', { routes, touched: 4 }),
    struck(3, { fault: 'drop' }),
    struck(4, { fault: 'drop' }),
    struck(4.5, { fault: 'drop', injection: 1 }),
    struck(5, { fault: 'term', term: '9' }),
    fault(6, 'hold', 'start', { node: 'n2' }),
    struck(7, { fault: 'hold' }),
    fault(8, 'network-loss', 'start', { node: 'n3' }),
    fault(8.5, 'reconnect', 'start', { node: 'n1' }),
    fault(8.5, 'reconnect', 'end', { node: 'n1', touched: 1, unit: 'fault' }),
    fault(9, 'network-loss', 'end', { node: 'n3', touched: 0 }),
  ];
  const { story, timeline } = await pageOf({ trace });
  expect(story.captions.map(({ text }) => text)).toEqual([
    'A partition n1 ↔ n2, n3 → n1 begins.',
    'The partition n1 ↔ n2, n3 → n1 ends.',
    '2 messages n1 → n2 (proposal) are dropped.',
    '1 message n1 → n2 (proposal) is dropped.',
    '1 message n1 → n2 (proposal) is forged to say term 9.',
    'From now on, messages n1 → n2 are held back.',
    'A network-loss at n3 touches nothing.',
    'Partitions and bandwidth limits at n1 end.',
  ]);
  expect(timeline.faults).toMatchObject([
    { nodes: ['n1', 'n2', 'n3'], fromMs: 1, toMs: 2 },
    { nodes: ['n2'], fromMs: 6, toMs: 9 },
    { nodes: ['n3'] },
    { nodes: ['n1'], fromMs: 8.5, toMs: 8.5 },
  ]);
});

test('log lines go on the clock of the trace, by the best estimate of its zero', async () => {
  const written = [];
  let now = 0;
  const times = new LogTimes({ appendJson: (_name, records) => written.push(...records) }, () => now);
  const at = (ms, act) => act((now = ms));
  at(3500, () => times.onRecords([], []));
  at(3600.25, () => times.onLine('n1'));
  at(3648, () => times.onRecords([exit(100, 'n3')], []));
  at(3700, () => times.onLine('n2'));
  at(3740.5, () => times.onRecords([message(200, 'n1', 'n2', 'vote')], []));
  at(3900, () => times.onRecords([], [{ ms: 300 }]));
  at(4539.5, () => times.onLine('n1'));
  at(4540, () => times.onLine('n1'));
  expect(written).toEqual(parseJsonLines(TIMES));

  const { timeline, untimedLogs } = await pageOf({ files: { ...LOGS, 'logs/n3.log': 'older\n' } });
  expect(timeline.notes.map(({ ms, node, text }) => `${ms} ${node} ${text}`)).toEqual([
    '60.75 n1 starting',
    '160.5 n2 fine',
    '1000 n1 ',
    '1000.5 n1 panic: no',
  ]);
  expect(untimedLogs).toEqual([{ name: 'n3', text: 'older' }]);
});

test('an excerpt is an unbroken part of full size, which holds the moment asked for', () => {
  fc.assert(
    fc.property(
      fc.integer({ min: 1, max: 400 }),
      fc.integer({ min: 10, max: 60 }),
      fc.nat(450),
      (total, most, around) => {
        const excerpt = new RecordWindow<number>(most, around);
        for (let ms = 0; ms < total; ms++) excerpt.add(ms, ms);
        const { items } = excerpt;
        expect(items).toEqual(Array.from({ length: Math.min(total, most) }, (_, index) => items[0] + index));
        expect(items).toContain(Math.min(around, total - 1));
      },
    ),
    { seed: 1 },
  );
});

test('a track finds what a search through everything finds', () => {
  const span = fc.tuple(fc.nat(50), fc.nat(30)).map(([start, length]) => ({ start, end: start + length }));
  fc.assert(
    fc.property(fc.array(span), span, (spans, { start: first, end: last }) => {
      const track = new Track(spans);
      expect(track.within(first, last)).toEqual(
        track.all.filter(({ start, end }) => end >= first && start <= last),
      );
      expect(track.countStarting(first, last)).toBe(
        spans.filter(({ start }) => first <= start && start < last).length,
      );
      expect(track.firstBeyond(first)).toBe(track.all.find(({ end }) => end > first));
    }),
    { seed: 1 },
  );
});
