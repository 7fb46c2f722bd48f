/** Clients made from the `http` lines of x-conan, on real servers. */
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { round } from '../../support/cli.ts';
import { folderWith, ROOT } from '../../support/files.ts';
import { needRuntime } from '../../support/needs.ts';

const RESTART = '- { when: { after: 200ms }, inject: [restart: { node: leader }] }';

function onExample(name: string, lines: string, steps: string, env = {}) {
  const args = ['--compose', join(folderWith({ 'http.yml': lines }), 'http.yml')];
  return round(join(ROOT, 'examples', name, 'cluster.yml'), 'local', steps, { args, env });
}

const succeeded = ({ history }) => new Set(history.filter(({ type }) => type === 'ok').map(({ f }) => f));

test('Consul passes with a read and a write alone, and the basis says what was not checked', async (context) => {
  needRuntime(context, 'local', 'consul');
  const lines = `
x-conan:
  client-port: 8500
  http:
    read: GET /v1/kv/{key}?raw&consistent
    write: PUT /v1/kv/{key}
    refused: [No cluster leader]`;
  const run = await onExample('consul', lines, RESTART);
  expect(run.result.verdict, run.output).toBe('pass');
  expect(succeeded(run)).toEqual(new Set(['read', 'write']));
  expect(run.stdout).toContain("(not checked: each member's own copy, the members' status)");
});

test("etcd's JSON gateway passes with every longer form", async (context) => {
  needRuntime(context, 'local', 'etcd');
  const lines = `
x-conan:
  http:
    read: &read
      request: POST /v3/kv/range
      json: { key: '{key:base64}' }
      value: kvs.0.value
      base64: true
      absent: { field: kvs, equals: null }
    own-copy: { <<: *read, json: { key: '{key:base64}', serializable: true } }
    write:
      request: POST /v3/kv/put
      json: &pair { key: '{key:base64}', value: '{value:base64}' }
    cas:
      request: POST /v3/kv/txn
      json:
        compare: [{ key: '{key:base64}', target: VALUE, value: '{expected:base64}' }]
        success: [{ requestPut: *pair }]
      mismatch: { field: succeeded, equals: null }`;
  const run = await onExample('etcd', lines, RESTART);
  expect(run.result.verdict, run.output).toBe('pass');
  expect(succeeded(run)).toEqual(new Set(['read', 'write', 'cas']));
  expect(run.result.basis.unchecked).toEqual(["the members' status"]);
});
