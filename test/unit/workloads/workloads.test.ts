/** The oracles of the workloads: silent on every legal history, and exact at the edge of each promise. */
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Random } from '../../../model/random.ts';
import { bulk } from '../../../workloads/bulk/index.ts';
import { etcd } from '../../../targets/etcd/index.ts';
import { SEEDED } from '../../support/codecs.ts';
import { runCheck } from '../../support/judge.ts';
import { simulate } from '../../support/simulated-store.ts';

const CHECKS = ['leases', 'stale reads', 'transactions', 'watches', 'acknowledged writes', 'revisions'];

const findingsOf = (observations) => CHECKS.flatMap((check) => runCheck(check, observations));
const checksOf = (history, values?) =>
  findingsOf({ history, recovery: values && { replicas: [{ node: 'n1', values }] } }).map(
    ({ check }) => check,
  );

let processes = 0;
/** An invocation and its completion. */
function call(f, key, value, { type = 'ok', ms = [0, 0], ...rest } = {}) {
  const event = { process: processes++, f, key, value, ...rest };
  return [
    { ...event, type: 'invoke', ms: ms[0] },
    { ...event, type, ms: ms[1] },
  ];
}
const overlapping = (...calls) => [...calls.map(([start]) => start), ...calls.map(([, end]) => end)];

test.for(Object.keys(etcd.workloads))('no history of a correct store under %s is a finding', (name) => {
  fc.assert(
    fc.property(fc.integer(), (seed) => {
      const observations = simulate(etcd.workloads[name].generator, seed);
      expect(observations.history.some(({ type }) => type === 'info')).toBe(true);
      expect(findingsOf(observations)).toEqual([]);
    }),
    { ...SEEDED, numRuns: 40 },
  );
});

describe('leases', () => {
  const lease = { id: '7', ttlMs: 1000 };
  const grant = (...ms) => call('grant', 'p/a', lease, { ms });
  const renew = (start, end, type = 'ok') => call('renew', 'p/a', lease, { ms: [start, end], type });
  const gone = (...ms) => call('leased', 'p/', ['b'], { ms });

  test.for([
    ["gone within a TTL of the grant's start", [...grant(0, 500), ...gone(900, 999)], true],
    ["gone a TTL after the grant's start", [...grant(0, 500), ...gone(900, 1000)], false],
    [
      "gone within a TTL of a renewal's start",
      [...grant(0, 1), ...renew(800, 999), ...gone(1700, 1799)],
      true,
    ],
    ["gone a TTL after a renewal's start", [...grant(0, 1), ...renew(800, 999), ...gone(1700, 1800)], false],
    [
      'gone after a renewal that returned late',
      [...grant(0, 1), ...renew(800, 1000), ...gone(1001, 1002)],
      false,
    ],
    [
      'gone after timely renewals that followed a late one',
      [...grant(0, 1), ...renew(800, 1000), ...renew(1001, 1002), ...gone(1003, 1004)],
      false,
    ],
    [
      'gone after an unknown renewal',
      [...grant(0, 1), ...renew(800, 900, 'info'), ...gone(1001, 1002)],
      false,
    ],
    ['absent from a listing that overlaps the grant', overlapping(grant(0, 5), gone(1, 6)), false],
    ['listed', [...grant(0, 1), ...call('leased', 'p/', ['a'], { ms: [2, 3] })], false],
  ])('a key %s', ([, history, isFinding]) => {
    expect(checksOf(history)).toEqual(isFinding ? ['early-expiry'] : []);
  });

  test('a key that comes back was not expired, but missed by a stale read', () => {
    const listed = call('leased', 'p/', ['a'], { ms: [4, 5] });
    expect(checksOf([...grant(0, 1), ...gone(2, 3), ...listed])).toEqual(['stale-listing']);
    expect(checksOf([...grant(0, 1), ...overlapping(gone(2, 3), listed)])).toEqual(['early-expiry']);
  });

  test.for([
    ['ended before the lease was asked for', [0, 10], ['early-expiry']],
    ['ended while the lease was being granted', [0, 11], []],
    ['began before the listing returned', [39, Infinity], []],
    ['began after the listing had returned', [40, Infinity], ['early-expiry']],
  ])('a key that is gone, where the shift of a clock %s', ([, [fromMs, toMs], checks]) => {
    const history = [...grant(10, 20), ...gone(30, 40)];
    expect(findingsOf({ history, shiftedClocks: [{ fromMs, toMs }] }).map(({ check }) => check)).toEqual(
      checks,
    );
  });

  test('a shifted clock excuses no stale listing', () => {
    const history = [...grant(0, 1), ...gone(2, 3), ...call('leased', 'p/', ['a'], { ms: [4, 5] })];
    const shiftedClocks = [{ fromMs: 0, toMs: Infinity }];
    expect(findingsOf({ history, shiftedClocks })).toMatchObject([{ check: 'stale-listing' }]);
  });

  test('the TTL is the one that the server granted', () => {
    const [asked, granted] = grant(0, 1);
    const history = [{ ...asked, value: { id: '', ttlMs: 5000 } }, granted, ...gone(1500, 1501)];
    expect(checksOf(history)).toEqual([]);
  });
});

describe('transactions', () => {
  const txn = (read, write = {}, type = 'ok') => call('txn', '', { read, write }, { type });
  const none = { a: null, b: null };
  const both = (type = 'ok') => txn(none, { a: 1, b: 1 }, type);

  test.for([
    ['half of an acknowledged one', overlapping(both(), txn({ a: 1, b: null }))],
    ['half of an unknown one', [...both('info'), ...txn({ a: 1, b: null })]],
    ['a lost update', overlapping(txn({ a: null }, { a: 1 }), txn({ a: null }, { a: 2 }))],
    ['write skew', overlapping(txn(none, { a: 1 }), txn(none, { b: 2 }))],
    ['a stale read', [...both(), ...txn({ c: null }), ...txn({ c: null }), ...txn(none)]],
    ['a read from the future', [...txn({ a: 1, b: 1 }), ...both()]],
  ])('%s is a cycle of two', ([, history]) => {
    expect(findingsOf({ history })).toMatchObject([
      { check: 'transaction-cycle', evidence: { examples: [{ cycle: [{}, {}] }] } },
    ]);
  });

  test('a settled replica has all of an acknowledged one, and all or none of an unknown one', () => {
    expect([{ a: 1, b: 1 }, { a: 1 }, {}].map((copy) => checksOf(both(), copy).length)).toEqual([0, 1, 1]);
    expect([{ a: 1, b: 1 }, { a: 1 }, {}].map((copy) => checksOf(both('info'), copy).length)).toEqual([
      0, 1, 0,
    ]);
  });

  test('a refused one is never seen', () => {
    expect(checksOf([...both('fail'), ...txn({ a: 1, b: 1 })])).toEqual(['transaction-unwritten']);
  });

  test('a long history needs no deep stack', () => {
    const history = Array.from({ length: 30_000 }, (_, n) => txn({ a: n || null }, { a: n + 1 })).flat();
    expect(checksOf(history)).toEqual([]);
  });
});

describe('watches', () => {
  const write = (revision, values, type = 'ok') => {
    const read = Object.fromEntries(Object.keys(values).map((key) => [key, null]));
    return call('txn', '', { read, write: values, revision: type === 'ok' ? revision : undefined }, { type });
  };
  const writes = [
    write(2, { a: 1 }),
    write(3, { b: 2 }, 'info'),
    write(4, { c: 3, d: 3 }),
    write(5, { e: 4 }),
  ];
  const CHANGES = { a: [2, 1], b: [3, 2], c: [4, 3], d: [4, 3], e: [5, 4], x: [6, 9] };
  /** A capital letter is the delete of that key, at revision 6. */
  const changeOf = (key) =>
    key in CHANGES
      ? { revision: CHANGES[key][0], key, value: CHANGES[key][1] }
      : { revision: 6, key: key.toLowerCase(), value: null };
  const watch = (from, keys) => ({ from, changes: [...keys].map(changeOf) });
  const stream = (from, keys, rest = {}) => call('watch', '', { ...watch(from, keys), ...rest });
  const progress = (revision, after) => ({ bookmarks: [{ revision, after }] });
  const erase = (key, found, type = 'ok') =>
    call('erase', key, found, { type, revision: type === 'ok' ? 6 : undefined });

  test.for([
    ['resuming', [stream(1, 'ab'), stream(4, 'cde')], []],
    ['falling behind', [stream(1, 'a'), stream(3, '')], []],
    ['going on after a compaction', [stream(1, '', { compactedTo: 5 }), stream(5, 'e')], []],
    ['no sign of an unknown write', [stream(1, 'acde')], []],
    ['missing an unknown write that another stream gave', [stream(1, 'acde'), stream(3, 'b')], ['watch-gap']],
    ['missing its first change', [stream(4, 'e')], ['watch-gap']],
    ['half a revision', [stream(4, 'c')], ['watch-gap']],
    ['a change twice', [stream(1, 'aab')], ['watch-repeat']],
    ['a change from before it resumed', [stream(3, 'ab')], ['watch-repeat']],
    ['going back', [stream(1, 'ba')], ['watch-order']],
    ['a change that nobody made', [stream(5, 'ex')], ['watch-unwritten']],
    ['a revision in one response', [stream(4, 'cde', { batches: [2, 1] })], []],
    ['a revision in two responses', [stream(4, 'cde', { batches: [1, 2] })], ['watch-split']],
    ['progress up to what it gave', [stream(4, 'cde', progress(4, 2))], []],
    ['progress short of a future start', [stream(9, '', progress(5, 0))], []],
    ['progress ahead of a change that follows', [stream(4, 'cde', progress(5, 2))], ['watch-progress']],
    ['progress past a change that never comes', [stream(4, 'cd', progress(5, 2))], ['watch-progress']],
    ['a gap in another watch of the stream', [stream(1, 'a', { others: [watch(4, 'e')] })], ['watch-gap']],
    ['deletes', [erase('', ['a', 'c']), stream(5, 'eAC')], []],
    ['half of a range that was deleted', [erase('', ['a', 'c']), stream(5, 'eA')], ['watch-gap']],
    ['a delete of unknown outcome', [erase('a', [], 'info'), stream(5, 'eA')], []],
    ['a delete that found nothing', [erase('a', []), stream(5, 'eA')], ['watch-unwritten']],
  ])('%s', ([, streams, checks]) => {
    const findings = runCheck('watches', { history: [...writes, ...streams].flat() });
    expect(findings.map(({ check }) => check)).toEqual(checks);
  });
});

describe('revisions', () => {
  let keys = 0;
  const at = (revision, f, rest = {}) =>
    call(f, `k${keys++}`, f === 'read' ? null : 1, { revision, ...rest });
  const weakRead = (revision, node) => at(revision, 'read', { level: 'serializable', node });
  const erase = (revision, found) => call('erase', 'k', found, { revision });

  test.for([
    ['rising, and staying for reads', [at(2, 'write'), at(2, 'read'), at(3, 'write')], []],
    ['out of order while they overlap', [overlapping(at(3, 'write'), at(2, 'write'))], []],
    ['falling for another key', [at(3, 'write'), at(2, 'read')], ['revision-fell']],
    ['falling below what a weak read saw', [weakRead(3, 'n1'), at(2, 'read')], ['revision-fell']],
    ['a weak read that trails another member', [at(3, 'write', { node: 'n1' }), weakRead(2, 'n2')], []],
    ['a weak read that trails its own member', [weakRead(3, 'n2'), weakRead(2, 'n2')], ['revision-fell']],
    ['a write at the revision of an earlier read', [at(3, 'read'), at(3, 'write')], ['revision-reused']],
    ['two writes at one', [overlapping(at(3, 'write'), at(3, 'write'))], ['revision-reused']],
    ['staying for a delete that found nothing', [at(3, 'write'), erase(3, [])], []],
    ['staying for a delete that found a key', [at(3, 'write'), erase(3, ['k'])], ['revision-reused']],
  ])('%s', ([, calls, checks]) => {
    expect(runCheck('revisions', { history: calls.flat() }).map(({ check }) => check)).toEqual(checks);
  });
});

describe('stale reads', () => {
  const write = (value, type = 'ok') => call('write', 'k', value, { type });
  const read = (value) => call('read', 'k', value, { level: 'stale' });

  test.for([
    ['going back, as far as absence', [write(1), write(2), read(2), read(1), read(null)], 2, []],
    ['an unknown write that was later replaced', [write(1, 'info'), read(1), write(2)], 2, []],
    ['a refused write', [write(1), write(2, 'fail'), read(2)], 1, ['unwritten-read']],
    ['a write that had not begun', [read(1), write(1)], 1, ['unwritten-read']],
    ['an unknown write that was undone', [write(1), write(2, 'info'), read(2)], 1, ['uncommitted-read']],
  ])('%s', ([, calls, final, checks]) => {
    expect(checksOf(calls.flat(), { k: final })).toEqual(checks);
  });
});

test('the bulk load is bounded, and waits while the cluster does not serve', () => {
  const workload = bulk().generator('data/', new Random(1));
  const filled = (operations) =>
    Array.from({ length: operations }, () => workload.next())
      .filter(({ f }) => f === 'fill')
      .reduce((sum, { value }) => sum + value, 0);
  workload.ended({ f: 'fill', key: '', value: 32, type: 'info' });
  expect(filled(100)).toBe(0);
  workload.ended({ f: 'write', key: '', value: 1, type: 'ok' });
  expect(filled(10_000)).toBe(20_000);
});
