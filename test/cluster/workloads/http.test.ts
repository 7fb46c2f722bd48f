/** Clients made from the `http` lines of x-conan, on real servers. */
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { cli, round } from '../../support/cli.ts';
import { folderWith, ROOT } from '../../support/files.ts';
import { needRuntime } from '../../support/needs.ts';

const RESTART = '- { when: { after: 200ms }, inject: [restart: { node: leader }] }';

function onExample(name: string, lines: string, steps: string, env = {}) {
  const args = ['--compose', join(folderWith({ 'http.yml': lines }), 'http.yml')];
  return round(join(ROOT, 'examples', name, 'cluster.yml'), 'local', steps, { args, env });
}

const succeeded = ({ history }) => new Set(history.filter(({ type }) => type === 'ok').map(({ f }) => f));

const RAFT_KV = `
x-conan:
  system: command
  codec: hashicorp-raft
  members: [n1, n2, n3]
  peer-port: 7000
  election-timeout: 500ms
  client-port: 8080
  http:
    read: GET /key/{key}
    write: PUT /key/{key}
    refused: [503]`;

const DEPOSE = `
  - { when: { after: 200ms }, inject: [partition: { node: leader }] }
  - { when: { event: leader }, inject: [reconnect] }`;

test('a store that serves only at its leader passes a change of leader, with cas and status', async (context) => {
  needRuntime(context, 'local', 'raft-kv');
  const lines = `${RAFT_KV}
    cas: { request: 'POST /cas/{key}', json: { expected: '{expected}', value: '{value}' }, mismatch: false }
    status: { request: GET /status, leads: leads, term: term }`;
  const run = await onExample('raft-kv', lines, DEPOSE);
  expect(run.result.verdict, run.output).toBe('pass');
  expect(succeeded(run)).toEqual(new Set(['read', 'write', 'cas']));
  expect(run.result.basis.unchecked).toEqual(["each member's own copy"]);
});

test('writes that it acknowledges too early are found lost, with a read and a write alone', async (context) => {
  needRuntime(context, 'local', 'raft-kv');
  const run = await onExample('raft-kv', RAFT_KV, DEPOSE, { RAFT_KV_BUG: 'early-ack' });
  expect(run.result.findings, run.output).toContainEqual(expect.objectContaining({ check: 'lost-write' }));
  expect((await cli(['check', run.out])).stdout).toContain('[inconsistency/lost-write');
});

test("a plug-in's client needs no more than a read and a write", async (context) => {
  needRuntime(context, 'local', 'raft-kv');
  const plugin = `
    import example from '${join(ROOT, 'examples/raft-kv/plugin.mjs')}';
    export default (toolkit) => {
      const { target } = example(toolkit);
      function connect(settings) {
        const { read, write, isConnected, close } = target.connect(settings);
        return { read, write, isConnected, close };
      }
      return { target: { ...target, connect } };
    };`;
  const path = join(folderWith({ 'plugin.mjs': plugin }), 'plugin.mjs');
  const run = await onExample('raft-kv', `x-conan: !override\n  plugin: ${path}`, '');
  expect(run.result.verdict, run.output).toBe('pass');
  expect(new Set(run.history.map(({ f }) => f))).toEqual(new Set(['read', 'write']));
});

/** n1 holds the data. n2 redirects to its alias, and n3 to its address. */
const REDIRECTING = `
  import { lookup } from 'node:dns/promises';
  import { createServer } from 'node:http';
  import net from 'node:net';
  import { text } from 'node:stream/consumers';
  const name = process.argv[2];
  const values = new Map();
  net.createServer((socket) => socket.on('error', () => {}).end('hello')).listen(7000);
  setInterval(() => net.connect(7000, 'n1').on('error', () => {}).end('hello').resume(), 200);
  createServer(async (request, response) => {
    if (name !== 'n1') {
      const host = name === 'n2' ? 'primary' : (await lookup('n1', 4)).address;
      return response.writeHead(307, { location: 'http://' + host + ':8080' + request.url }).end();
    }
    if (request.method === 'PUT') values.set(request.url, await text(request));
    response.end(values.get(request.url));
  }).listen(8080);`;

test("a redirect to a member's alias or address is followed", async () => {
  const member = (name: string, aliases = []) => ({
    image: 'node',
    command: ['node', '/store.mjs', name],
    volumes: ['./store.mjs:/store.mjs:ro'],
    networks: { default: { aliases } },
  });
  const services = { n1: member('n1', ['primary']), n2: member('n2'), n3: member('n3') };
  const compose = `${RAFT_KV.replace('hashicorp-raft', 'tcp')}\n${stringify({ services })}`;
  const folder = folderWith({ 'store.mjs': REDIRECTING, 'cluster.yml': compose });
  const steps = `
  - { when: { after: 1ms }, inject: [write: { node: n2, wait: true }] }
  - { when: { after: 1ms }, inject: [read: { node: n3, wait: true }] }`;
  const run = await round(join(folder, 'cluster.yml'), 'local', steps);
  expect(run.result.verdict, run.output).toBe('pass');
  const endings = run.history.filter(({ key, type }) => key.endsWith('step-x') && type !== 'invoke');
  expect(endings.map(({ node, f, type }) => `${node} ${f} ${type}`)).toEqual([
    'n2 write fail',
    'n1 write ok',
    'n3 read fail',
    'n1 read ok',
  ]);
});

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
