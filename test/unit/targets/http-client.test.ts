/** What a client made from `http` lines sends, and what it makes of each answer. */
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { vocabularyOf } from '../../../campaign/vocabulary.ts';
import { detectCluster } from '../../../deployment/detection/detect.ts';
import { Redirected, Refused } from '../../../model/errors.ts';
import { YamlFile } from '../../../model/parsing/yaml-file.ts';
import { readSequence } from '../../../sequences/sequence-file.ts';
import { loadDeployment } from '../../support/deployment.ts';
import { folderWith } from '../../support/files.ts';
import { SIX_LINES, startStore } from '../../support/http-store.ts';

const READ = 'read: GET /key/{key}\n';
const WRITE = 'write: PUT /key/{key}\n';

function outcomeOf(request: Promise<unknown>) {
  return request.then(
    (value) => (value === undefined ? 'ok' : value),
    (error) => (error instanceof Redirected ? error.node : error instanceof Refused ? 'refused' : 'unknown'),
  );
}

test.for([
  ['PUT /key/{key}', { url: '/key/a-b%22%26', body: '7' }],
  ['post /set?k={key}&v={value}', { method: 'POST', url: '/set?k=a-b%22%26&v=7', body: '' }],
  [
    `{ request: POST /key, json: { '{key}': '{value}' } }`,
    { body: '{"a-b\\"&":"7"}', headers: { 'content-type': 'application/json' } },
  ],
  [
    `{ request: POST /, json: [{ k: '{key:base64}', v: '{value:number}', ttl: 5 }] }`,
    { body: '[{"k":"YS1iIiY=","v":7,"ttl":5}]' },
  ],
  [`{ request: GET /, body: 'SET {key} {value}' }`, { method: 'GET', body: 'SET a-b"& 7' }],
  [
    `{ request: PUT /, headers: { X-Key: '{key}', x-all: own } }`,
    { body: '7', headers: { 'x-key': 'a-b"&', 'x-all': 'own' } },
  ],
])('the write %s', async ([write, sent]) => {
  const store = await startStore(`${READ}write: ${write}\nheaders: { X-All: shared }`, () => [201]);
  await store.connect('n1').write('a/b"&', 7);
  expect(store.asked).toMatchObject([{ headers: { 'x-all': 'shared' }, ...sent }]);
});

test.for([
  ['', [200, '7\n'], 7],
  ['', [200, '"7"'], 7],
  ['', [404, 'not found'], null],
  ['', [200, ''], null],
  ['', [200, '<html>'], 'unknown'],
  ['', [500, '7'], 'unknown'],
  [`value: '{key}'`, [200, '{"k":"7"}'], 7],
  [`value: '{key}'`, [200, '{"k":""}'], null],
  [`value: '{key}'`, [200, '{"error":"no quorum"}'], 'unknown'],
  ['value: Items.v', [200, '{"Items":{"v":7}}'], 7],
  [`value: [a.b]`, [200, '{"a.b":7}'], 7],
  [`value: '[0].Value', base64: true`, [200, '[{"Value":"Nw=="}]'], 7],
  ['absent: no such key', [500, 'error: no such key'], null],
  ['absent: no such key', [404, 'no such route'], 'unknown'],
  ['absent: { status: 400, text: gone }', [500, 'gone'], 'unknown'],
  ['absent: { field: kvs, equals: null }', [200, '{}'], null],
  ['absent: { field: kvs, equals: null }', [500, '{"error":"no quorum"}'], 'unknown'],
  ['absent: { field: kvs, equals: null }', [200, 'starting'], 'unknown'],
])('a read with "%s" that is answered %j gives %s', async ([settings, reply, outcome]) => {
  const store = await startStore(`${WRITE}read: { request: 'GET /{key}', ${settings} }`, () => reply);
  expect(await outcomeOf(store.connect('n1').read('k'))).toBe(outcome);
});

test.for([
  [[204], 'ok'],
  [[503], 'refused'],
  [[500, 'node is not the leader'], 'refused'],
  [[200, '{"error":"not the leader"}'], 'refused'],
  [[500, 'leadership lost'], 'unknown'],
  [[400], 'unknown'],
  [[307, '', { location: 'http://N2:7000/key/k' }], 'n2'],
  [[301, '', { location: '//n3/' }], 'n3'],
  [[303, '', { location: 'http://n2/key/k' }], 'unknown'],
  [[302, '', { location: '/key/k' }], 'unknown'],
  [[307, '', { location: 'http://n2.elsewhere.invalid/key/k' }], 'unknown'],
  [[307, '', { location: 'http://n2@elsewhere.invalid/key/k' }], 'unknown'],
])('a write that is answered %j is %s, and is sent once', async ([reply, outcome]) => {
  const store = await startStore(`${READ}${WRITE}refused: [503, not the leader]`, () => reply);
  expect(await outcomeOf(store.connect('n1').write('k', 1))).toBe(outcome);
  expect(store.asked).toHaveLength(1);
});

test.for([
  [
    'leads: isLeader, term: raft.term',
    [200, '{"isLeader":true,"raft":{"term":3}}'],
    { leads: true, term: '3' },
  ],
  ['leads: isLeader', [200, '{"isLeader":false}'], { leads: false }],
  ['leads: isLeader', [200, '{}'], { leads: false }],
  ['leads: isLeader', [500, '{}'], 'unknown'],
  ['leads: { field: state, equals: Leader }', [200, '{"state":"Leader"}'], { leads: true }],
  ['leads: { field: state, equals: Leader }', [200, '{"state":"Follower"}'], { leads: false }],
  ['leads: 200', [503], { leads: false }],
])('a status with "%s" that is answered %j gives %j', async ([settings, reply, outcome]) => {
  const store = await startStore(`${SIX_LINES}status: { request: GET /status, ${settings} }`, () => reply);
  expect(await outcomeOf(store.connect('n1').status())).toEqual(outcome);
});

function clusterWith(lines: string, files = {}) {
  const services = 'services: { n1: { image: a }, n2: { image: a } }';
  const settings = `x-conan:\n  members: [n1, n2]\n  peer-port: 7000\n  client-port: 8080\n${lines}\n`;
  const folder = folderWith({ ...files, 'c.yml': `${settings}${services}` });
  return detectCluster(loadDeployment([join(folder, 'c.yml')]));
}

const withHttp = async (lines: string) =>
  clusterWith(`  http:\n${lines.replace(/^(?=.)/gm, '    ')}\n  system: command`);

test.for([
  [`${WRITE}read: /key/{key}`, /:7:.*read|:7:.*request: expected a method and a path/],
  [`${WRITE}read: GET http://n1:8080/key/{key}`, /:7:.*a path with no host/],
  [`${WRITE}read: GET /key`, /:7:.*read: the request must have \{key\}/],
  [`${WRITE}read: GET /key/{id}`, /:7:.*\{id\} is not a placeholder of this request, which has \{key\}/],
  [`${WRITE}read: GET /key/{key:hex}`, /:7:.*expected \{key\} or \{key:base64\}/],
  [`${READ}write:\n  request: PUT /{key}\n  json: { v: {value} }`, /:9:.*put quotes around \{value\}/],
  [`${READ}write:\n  request: PUT /{key}\n  json: { v: 1 }`, /write: the request must have \{value\}/],
  [`${READ}${WRITE}refuse: [503]`, /:8:.*"refuse".*"refused"/],
  [`${READ}${WRITE}refused: [5030]`, /:8:.*from 200 to 599/],
  [`${READ}${WRITE}refused: [5xx]`, /:8:.*list each status/],
  [`${READ}${WRITE}cas: PUT /{key}?was={expected}`, /:8:.*mismatch: is missing/],
  [`${READ}${WRITE}headers: { 'A B': c }`, /:8:.*HTTP allows no such header/],
  [READ, /write: is missing/],
])('%j is bad input', async ([lines, message]) => {
  await expect(withHttp(lines)).rejects.toThrow(message);
});

test('a step cannot ask for an operation that the client lacks', async () => {
  const read = (cluster, f) =>
    readSequence(
      new YamlFile('f.yml', `version: 1\nsteps:\n- { when: { after: 1s }, inject: [${f}: { node: n1 }] }`),
      vocabularyOf(cluster),
    );
  const plugin = `export default () => ({ target: { name: 'mine', connect: () => ({ read() {}, write() {}, close() {} }) } });`;
  const described = await withHttp(SIX_LINES);
  const supplied = await clusterWith('  plugin: ./p.mjs', { 'p.mjs': plugin });
  expect(() => read(described, 'cas')).toThrow(/f\.yml:3.*"http" in x-conan has no "cas"/);
  expect(() => read(supplied, 'cas')).toThrow(/f\.yml:3.*the plug-in's client has no compareAndSwap/);
  read(described, 'write');
  read(await withHttp(`${SIX_LINES}cas: { request: 'PUT /{key}?was={expected}', mismatch: 409 }`), 'cas');
});
