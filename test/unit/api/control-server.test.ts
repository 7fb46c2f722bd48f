// The API's server in front of a control that only notes what reaches it.
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, statSync } from 'node:fs';
import { request } from 'node:http';
import { dirname, join } from 'node:path';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { readAddress } from '../../../api/control/address.ts';
import { LARGEST_BODY_BYTES } from '../../../api/control/guard.ts';
import { serve } from '../../../api/control/server.ts';
import { InputError } from '../../../model/errors.ts';
import { folderWith, ROOT } from '../../support/files.ts';

const RULE = '{"rule":"kill n1"}';

async function served({ port = 0, scratch = folderWith() } = {}) {
  const reached = [];
  const control = {
    inject: async (body) => (reached.push(body), { id: 1 }),
    heal: async (id) => Promise.reject(new InputError(`there is no injection ${id}`)),
  };
  const out = folderWith();
  const server = await serve(control, { out, scratch, port: port ?? undefined });
  onTestFinished(server.close);
  const usual = { 'content-type': 'application/json', authorization: `Bearer ${server.token}` };
  const ask = async ({ headers = {}, body = RULE, ...options } = {}) => {
    const where = { host: '127.0.0.1', port: server.port, method: 'POST', path: '/v1/injections' };
    const sent = request({ ...where, ...options, headers: { ...usual, ...headers }, agent: false });
    const [response] = await once(sent.end(body), 'response');
    return { status: response.statusCode, headers: response.headers, body: await json(response) };
  };
  return { server, out, reached, ask };
}

test('the socket and the token are their owner’s alone, and go with the server', async () => {
  const { server, out, ask, reached } = await served();
  const file = join(out, 'control.json');
  const modes = [file, server.socket, dirname(server.socket)].map((path) => statSync(path).mode & 0o777);
  expect(modes).toEqual([0o600, 0o600, 0o700]);
  const sample = readAddress(join(ROOT, 'test/fixtures/formats/v1/run'));
  expect(Object.keys(JSON.parse(readFileSync(file, 'utf8'))).sort()).toEqual(Object.keys(sample).sort());

  expect(await ask()).toMatchObject({ status: 200, body: { id: 1 } });
  expect((await ask({ socketPath: server.socket, headers: { authorization: '' } })).status).toBe(200);
  expect(reached).toEqual([{ rule: 'kill n1' }, { rule: 'kill n1' }]);
  server.close();
  expect([file, server.socket].filter(existsSync)).toEqual([]);
});

test('no port is opened unless asked for, or the socket’s path would be too long', async () => {
  expect((await served({ port: null })).server.port).toBeUndefined();
  const scratch = join(folderWith(), 'long'.repeat(30));
  mkdirSync(scratch);
  const { server, ask } = await served({ port: null, scratch });
  expect([server.socket, (await ask()).status]).toEqual([undefined, 200]);
});

test('a port that is taken is an error', async () => {
  await expect(served({ port: (await served()).server.port })).rejects.toThrow(/control API.*EADDRINUSE/);
});

test.for([
  ['no token', { headers: { authorization: '' } }, 401],
  ['a wrong token', { headers: { authorization: 'Bearer 0123' } }, 401],
  ['a page’s origin', { headers: { origin: 'https://page.example' } }, 403],
  ['a page’s preflight', { method: 'OPTIONS', body: '', headers: { origin: 'null' } }, 403],
  ['a page’s image', { method: 'GET', body: '', headers: { 'sec-fetch-site': 'cross-site' } }, 403],
  ['a rebound name', { headers: { host: 'page.example' } }, 403],
  ['a form’s content type', { headers: { 'content-type': 'text/plain; application/json' } }, 415],
  ['a huge body', { body: RULE.padEnd(LARGEST_BODY_BYTES + 1) }, 413],
  ['broken JSON', { body: '{' }, 400],
  ['an unknown path', { path: '/v2/injections' }, 404],
  ['a wrong method', { method: 'PUT' }, 405],
  ['an unknown injection', { method: 'DELETE', body: '', path: '/v1/injections/7' }, 400],
])('a request with %s is refused', async ([, options, status]) => {
  const { ask, reached } = await served();
  const answer = await ask(options);
  expect(answer).toMatchObject({ status, body: { error: expect.any(String) } });
  expect([reached, answer.headers['access-control-allow-origin']]).toEqual([[], undefined]);
});
