import { expect, test } from 'vitest';
import { perform } from '../../../agent/clients/perform.ts';
import { BUILT_IN_WORKLOADS as workloads } from '../../../workloads/workload-set.ts';

test('the cluster sees every key in the keyspace, and the history none', async () => {
  const sent = [];
  const client = {
    transact: async (transaction) => (sent.push(transaction), { ...transaction, read: { 's/a': 7 } }),
    watch: async (prefix) => (sent.push(prefix), { changes: [{ key: 's/p/a' }] }),
    listKeys: async (prefix) => (sent.push(prefix), ['s/p/a']),
  };
  const answerTo = async (f, value) =>
    (await perform({ f, key: 'p/', value }, client, { workloads, keyspace: 's/' })).value;
  expect(await answerTo('txn', { read: { a: null }, write: { b: 1 } })).toEqual({
    read: { a: 7 },
    write: { b: 1 },
  });
  expect(await answerTo('watch', { changes: [] })).toEqual({ changes: [{ key: 'p/a' }] });
  expect(await answerTo('leased', [])).toEqual(['a']);
  expect(sent).toEqual([{ read: { 's/a': null }, write: { 's/b': 1 } }, 's/p/', 's/p/']);
});

test.for([
  ['read', null, 'fail', 'timed out'],
  ['write', 1, 'info', 'timed out'],
  ['txn', { read: { a: null }, write: {} }, 'fail', 'timed out'],
  ['txn', { read: { a: null }, write: { a: 1 } }, 'info', 'timed out'],
  ['grant', { ttlMs: 1 }, 'fail', 'this client has no grant'],
  ['pop', null, 'fail', 'no workload has the operation "pop"'],
])('a %s of %j that gets no answer ends in %s', async ([f, value, type, error]) => {
  const timeOut = () => Promise.reject(new Error('timed out'));
  const client = { read: timeOut, write: timeOut, transact: timeOut };
  expect(await perform({ f, key: 'k', value }, client, { workloads })).toMatchObject({ type, error });
});
