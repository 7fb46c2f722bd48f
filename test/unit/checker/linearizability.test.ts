import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { checkFile } from '../../../campaign/store/checking.ts';
import type { HistoryLine } from '../../../checker/linearizability/operations.ts';
import { problemOf } from '../../../checker/linearizability/solver/problem.ts';
import { decideUnique } from '../../../checker/linearizability/solver/unique.ts';
import { Random } from '../../../model/random.ts';
import { inserts } from '../../../workloads/list/index.ts';
import { registers } from '../../../workloads/register/index.ts';
import { hardHistory, inTurn, oneRegister, operationsOf, simulate } from '../../support/histories.ts';
import { runCheck } from '../../support/judge.ts';
import { needShared } from '../../support/needs.ts';

const judged = (history: Iterable<HistoryLine>, limits = {}) =>
  runCheck('linearizability', { history: [...history] }, limits);

test('every shared history gets its expected verdict', async (context) => {
  const folder = needShared(context, 'histories');
  const expected = JSON.parse(readFileSync(join(folder, 'expected.json'), 'utf8'));
  expect(Object.keys(expected).length).toBeGreaterThan(0);
  for (const [name, isLegal] of Object.entries(expected)) {
    const { verdict } = await checkFile(join(folder, name), {});
    expect([name, verdict]).toEqual([name, isLegal ? 'pass' : 'fail']);
  }
});

describe('a failure is told in a sentence', () => {
  test.each([
    [
      'stale-read',
      inTurn(['write', 1], ['read', 1], ['write', 2], ['read', 1], ['write', 3]),
      'stale read: the read (line 7) returned 1, although the write of 2 (line 5) had ended before it began',
      [1, 5, 7],
    ],
    [
      'stale-read',
      inTurn(['append', 'a'], ['append', 'b'], ['read', 'a']),
      'stale read: the read (line 5) returned "a", although the append of "b" (line 3) had ended before it began',
      [3, 5],
    ],
    [
      'unwritten-read',
      inTurn(['write', 1, { type: 'fail' }], ['read', 1]),
      'the read (line 3) returned 1, but no update that may have taken effect by then gives that value',
      [3],
    ],
    [
      'unwritten-read',
      inTurn(['read', 1], ['write', 1]),
      'the read (line 1) returned 1, before the write of 1 (line 3) began',
      [1, 3],
    ],
    [
      'double-cas',
      inTurn(['write', 1], ['cas', [1, 2]], ['cas', [1, 3]]),
      'the cas from 1 to 2 (line 3) and the cas from 1 to 3 (line 5) both succeeded, but only one can have found 1',
      [1, 3, 5],
    ],
    [
      'wrong-cas',
      inTurn(['write', 1], ['cas', [1, 2], { type: 'fail', error: 'mismatch' }]),
      'the cas from 1 to 2 (line 3) was refused, although the key must have held 1',
      [1, 3],
    ],
    [
      'no-order',
      inTurn(['append', 1], ['append', 2], ['read', [2, 1]]),
      'the read (line 5) returned [2,1], but no order of the updates that may have taken effect by then gives that',
      [5],
    ],
  ])('%s, case %#', (anomaly, history, sentence, lines) => {
    expect(judged(history)).toMatchObject([
      {
        oracle: 'inconsistency',
        check: 'linearizability',
        summary: `key "k": ${sentence}`,
        evidence: { examples: [{ anomaly, isMinimal: true, operations: lines.map((line) => ({ line })) }] },
      },
    ]);
  });
});

describe('what is legal', () => {
  test.each([
    ['an unknown write that lands late', inTurn(['write', 1, { type: 'info' }], ['write', 2], ['read', 1])],
    ['a stale read that named a level', inTurn(['write', 1], ['read', null, { level: 'stale' }])],
    ['a cas that failed for another cause', inTurn(['cas', [null, 1], { type: 'fail', error: 'no leader' }])],
    [
      'an object read with its keys in another order',
      inTurn(['write', { a: 1, b: 2 }], ['read', { b: 2, a: 1 }]),
    ],
    ['text appended to a list', inTurn(['append', 'a'], ['append', 'b'], ['read', ['a', 'b']])],
    ['a key that is deleted by writing null', inTurn(['write', 1], ['write', null], ['read', null])],
  ])('%s', (_, history) => expect(judged(history)).toEqual([]));
});

describe('what cannot be decided is a doubt', () => {
  test.each([
    ['ran out of time', hardHistory(), { timeLimitMs: 50 }],
    ['ran out of memory', hardHistory(), { searchBytes: 100_000 }],
    ['neither all text nor all lists', inTurn(['write', 1], ['append', 2], ['read', 12]), {}],
    ['"delete"', inTurn(['write', 1], ['delete', null], ['read', null]), {}],
    ['"txn"', inTurn(['write', 1], ['txn', { write: { k: 2 } }], ['read', 2]), {}],
    ['"txn"', inTurn(['write', 1], ['txn', [['w', 'k', 2]]], ['read', 2]), {}],
  ])('%s', (cause, history, limits) => {
    expect(judged(history, limits)).toEqual([{ reason: expect.stringContaining(cause) }]);
  });

  test('a transaction on other keys excuses nothing', () => {
    const history = inTurn(['write', 1], ['txn', { write: { other: 2 } }], ['read', null]);
    expect(judged(history)).toMatchObject([{ check: 'linearizability' }]);
  });

  test('a hard key does not hide the failure of another', () => {
    expect(judged([...hardHistory(), ...inTurn(['read', 1])])).toMatchObject([
      { summary: expect.stringContaining('key "k"') },
      { reason: expect.stringContaining('key "hard"') },
    ]);
  });
});

describe('long histories of our workloads', () => {
  const long = (factory: typeof inserts.generator) => {
    const random = new Random(7);
    const workload = factory('k', random);
    return [...simulate(random, { operations: 20_000, processes: 10, timeouts: 0.02, workload })];
  };

  test('kv and inserts pass, and nearly every key of kv takes the fast path', () => {
    const history = long(registers().generator);
    expect([judged(history), judged(long(inserts.generator))]).toEqual([[], []]);
    const keys = [...operationsOf(history).byKey.values()];
    const searched = keys.filter((operations) => !decideUnique(problemOf(operations, 'register')));
    expect(searched.length / keys.length).toBeLessThan(0.01);
  });

  test('one stale read among 20,000 operations on one key is cut down to a few', () => {
    const history = long(oneRegister);
    const reads = history.filter(({ f, type, value }) => f === 'read' && type === 'ok' && value !== null);
    const stale = Object.assign(reads[5000]!, { value: reads[4900]!.value });
    const [{ evidence }] = judged(history) as [{ evidence: { examples: [{ operations: object[] }] } }];
    expect(evidence.examples).toMatchObject([{ anomaly: 'stale-read', isMinimal: true }]);
    expect(evidence.examples[0].operations.length).toBeLessThanOrEqual(4);
    expect(evidence.examples[0].operations).toContainEqual(
      expect.objectContaining({ endLine: history.indexOf(stale) + 1 }),
    );
  });
});
