/** The one judge on bare histories: every workload's check can fail one, and what none judges does not pass. */
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { checkFile } from '../../../campaign/store/checking.ts';
import { etcd } from '../../../targets/etcd/index.ts';
import { WorkloadSet } from '../../../workloads/workload-set.ts';
import { folderWith } from '../../support/files.ts';
import { simulate } from '../../support/simulated-store.ts';

let processes = 0;
function call(f, key, value, rest = {}) {
  const event = { process: processes++, f, key, value, ms: processes, ...rest };
  return ['invoke', 'ok'].map((type) => ({ ...event, type }));
}

function checked(calls, workloads?) {
  const lines = calls.flat().map((event) => JSON.stringify(event));
  return checkFile(join(folderWith({ h: lines.join('\n') }), 'h'), {}, workloads);
}

const txn = (read, write = {}, revision?) => call('txn', '', { read, write, revision });
const watch = (...changes) => call('watch', '', { from: 1, changes });
const grant = (rest?) => call('grant', 'p/a', { id: '7', ttlMs: 60_000 }, rest);
const stale = (value) => call('read', 'k', value, { level: 'stale' });

test.for(Object.keys(etcd.workloads))("a correct store's history under %s passes", async (name) => {
  expect(await checked(simulate(etcd.workloads[name].generator, 1).history)).toMatchObject({
    verdict: 'pass',
  });
});

test.for([
  ['linearizability', [call('append', 'k', 1), call('read', 'k', [1, 1])]],
  ['unwritten-read', [call('write', 'k', 'a'), stale('b')]],
  ['early-expiry', [grant(), call('leased', 'p/', [])]],
  ['transaction-cycle', [txn({ a: null }, { a: 1 }), txn({ a: null })]],
  [
    'watch-gap',
    [txn({ a: null }, { a: 1 }, 2), txn({ a: 1 }, { a: 2 }, 3), watch({ revision: 3, key: 'a', value: 2 })],
  ],
])('a history fails with %s', async ([check, calls]) => {
  expect(await checked(calls)).toMatchObject({ verdict: 'fail', findings: [{ check }], doubts: [] });
});

test.for([
  ['1 with f "txn" in an unknown shape', [call('txn', undefined, [['r', 'a', 7]]), stale(null)]],
  ['two of them write a = 1', [txn({ a: null }, { a: 1 }), txn({ a: 1 }, { a: 2 }), txn({ a: 2 }, { a: 1 })]],
  ['"write" changes a too', [call('write', 'a', 1), txn({ a: 1 })]],
  ['"revoke" changes their keys', [grant(), call('revoke', 'p/a', null), call('leased', 'p/', [])]],
  ['have no "ms"', [grant({ ms: undefined }), call('leased', 'p/', [])]],
  ['"put" changes their keys', [call('put', 'a', 1), watch({ revision: 2, key: 'a', value: 1 })]],
  ['a key that "append" changes', [call('append', 'k', 'a'), stale('a')]],
  ['nothing to judge', [grant(), call('fill', 'p/', 32)]],
])("a history that breaks a check's premise is unknown: %s", async ([cause, calls]) => {
  expect(await checked(calls)).toMatchObject({ verdict: 'unknown', reason: expect.stringContaining(cause) });
});

describe("a plug-in's workload", () => {
  const withChecks = (checks) => new WorkloadSet([{ operations: { pop: { access: 'read-write' } }, checks }]);
  const POP = call('pop', 'queue', 1);

  test.for([
    ['the check "mine" could not be run: boom', { mine: () => expect.fail('boom') }],
    ['the check "mine" could not be run: its result: ', { mine: () => undefined }],
    ['its result: expected { oracle, check, summary, evidence } or { reason }', { mine: () => ['wrong'] }],
    ['no check judges some operations: 1 with f "pop"', undefined],
    ['no check judges some operations: 1 with f "pop"', etcd.workloads.kv.checks],
  ])('is unknown where %s', async ([cause, checks]) => {
    expect(await checked([POP], withChecks(checks))).toMatchObject({
      verdict: 'unknown',
      reason: expect.stringContaining(cause),
    });
  });

  test("whose check throws hides no other check's finding", async () => {
    const result = await checked([POP, stale(7)], withChecks({ mine: () => expect.fail('boom') }));
    expect(result).toMatchObject({ verdict: 'fail', findings: [{ check: 'unwritten-read' }] });
  });
});
