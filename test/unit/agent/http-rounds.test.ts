/** Our clients, the prober and the judge together, on stores that are healthy, broken or described wrongly. */
import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, test, vi } from 'vitest';
import { leaderOnly, roundOn, SIX_LINES, startStore } from '../../support/http-store.ts';

const SHORT_MS = 100;

const checksOf = ({ findings }) => findings.map(({ check }) => check);

test('a store that serves only at its leader is healthy, and every member is still tried', async () => {
  const round = roundOn(await startStore(SIX_LINES, leaderOnly));
  await round.work();
  expect(await round.judge()).toMatchObject({
    findings: [],
    doubts: [],
    basis: { unchecked: ["each member's own copy", "the members' status"] },
  });
  expect(new Set(round.history.map(({ node, f }) => `${node} ${f}`)).size).toBe(6);
});

test.for([
  ['forgets a key', ['lost-write'], (store, key) => store.values.delete(key)],
  ['alters a key', ['unwritten-value'], (store, key) => store.values.set(key, '999999')],
  ['stops serving', ['no-committed-write'], (store) => (store.front = () => [503])],
  ['stops serving reads', ['no-read'], (store) => (store.front = ({ method }) => method === 'GET' && [500])],
])('a store that %s fails, with no own copy to read', async ([, checks, damage]) => {
  const store = await startStore(SIX_LINES, leaderOnly);
  const round = roundOn(store, checks[0].startsWith('no-') ? 1000 : undefined);
  await round.work();
  await round.pause();
  // The workload has long left the first key that it wrote.
  damage(
    store,
    [...store.values.keys()].find((key) => key.includes('-data-')),
  );
  expect(checksOf(await round.judge())).toEqual(checks);
});

test.for(['read', 'own-copy'])(
  'an answer to %s that cannot be understood after healing is no finding',
  async (key) => {
    const store = await startStore(SIX_LINES + (key === 'read' ? '' : 'own-copy: GET /key/{key}'));
    const round = roundOn(store, 1000);
    await round.work();
    await round.pause();
    store.front = ({ method }) => method === 'GET' && [200, '<html>'];
    expect(await round.judge()).toMatchObject({
      findings: [],
      doubts: expect.arrayContaining([
        expect.stringMatching(`could not be read back.*http.${key}: HTTP 200: <html>`),
      ]),
    });
  },
);

test("a member's own copy is read key by key, and compared", async () => {
  const store = await startStore(`${SIX_LINES}own-copy: GET /own/{key}`, ({ node, url }, values) => {
    const key = url.split('/own/')[1];
    if (key === undefined) return undefined;
    return values.has(key) && !(node === 'n3' && key.includes('-data-')) ? [200, values.get(key)] : [404];
  });
  const round = roundOn(store);
  await round.work();
  expect(checksOf(await round.judge())).toEqual(['lost-write', 'replicas-differ']);
});

test('a redirect is a failure at one member, and a new operation at the next', async () => {
  const store = await startStore(
    SIX_LINES,
    ({ node, url }) => node !== 'n1' && [307, '', { location: `http://n1${url}` }],
  );
  const round = roundOn(store);
  await round.steps.operate({ kind: 'write', node: 'n2', key: 'x' });
  expect(round.history.map(({ node, type }) => `${node} ${type}`)).toEqual([
    'n2 invoke',
    'n2 fail',
    'n1 invoke',
    'n1 ok',
  ]);
  await round.work();
  expect(await round.judge()).toMatchObject({ findings: [], doubts: [] });
  expect(round.history.filter(({ node, type }) => type === 'ok' && node !== 'n1')).toEqual([]);

  store.front = ({ node }) => [307, '', { location: `http://${node === 'n1' ? 'n2' : 'n1'}/` }];
  round.history.length = 0;
  await round.steps.operate({ kind: 'write', node: 'n2', key: 'x' });
  expect(round.history.map(({ type }) => type)).toEqual(['invoke', 'fail', 'invoke', 'fail']);
});

test('a leader whose writes hang is still read while another member takes writes', async () => {
  const store = await startStore(SIX_LINES, leaderOnly);
  const round = roundOn(store);
  await round.work();
  const old = new Map(store.values);
  store.front = ({ node, method, url }) => {
    if (node !== 'n1') return node === 'n3' && 'hang';
    const value = old.get(url.replace('/key/', ''));
    return method === 'PUT' ? 'hang' : [value === undefined ? 404 : 200, value];
  };
  const since = store.asked.length;
  const count = (node, method) =>
    store.asked.slice(since).filter((each) => each.node === node && each.method === method).length;
  // No request times out this soon, so those that hang hold their places throughout.
  await vi.waitUntil(() => count('n1', 'GET') > 30 && count('n2', 'PUT') > 30, { timeout: 30_000 });
  expect(count('n1', 'PUT') + count('n3', 'PUT') + count('n3', 'GET')).toBeLessThanOrEqual(6);
});

const reads = (reply) => (asked) => asked.method === 'GET' && reply;

test.for([
  ['404 to everything', '', () => [404, 'no route'], /http\.write: HTTP 404: no route \(mend the request/],
  [
    '400 to every write',
    '',
    ({ method }) => method === 'PUT' && [400, 'bad JSON'],
    /http\.write: HTTP 400: bad JSON/,
  ],
  ['404 to every read', '', reads([404]), /http\.read gave nothing for a key that http\.write had just set/],
  [
    'a read with JSON',
    '',
    reads([200, '{"v":1}']),
    /http\.read: HTTP 200: \{"v":1\} \(that is no value that we wrote; check "value"/,
  ],
  ['a read with a version', '', reads([200, '1']), /http\.read gave 1 for a key/],
  [
    '0 for an absent key',
    '',
    ({ url }) => url.endsWith('unwritten') && [200, '0'],
    /never written; check its "absent"/,
  ],
  ['404 at followers', '', ({ node }) => node !== 'n1' && [404], /n[23] .*(absent|404).*http\.refused/],
  ['401', '', () => [401], /requires an authentication.*http\.headers/],
  [
    'a redirect to a login page',
    '',
    () => [302, '', { location: '/login' }],
    /redirects to \/login, which is not another member/,
  ],
  ['404 for its own copy', 'own-copy: GET /own/{key}', undefined, /http\.own-copy gave nothing/],
  ['404 for its status', 'status: { request: GET /s, leads: a }', undefined, /http\.status: HTTP 404/],
  [
    'another status',
    'status: { request: GET /s, leads: a }',
    ({ url }) => url === '/s' && [200, '{"b":true}'],
    /no member leads: check "leads"/,
  ],
  [
    '200 to every cas',
    `cas: { request: 'PUT /cas/{key}/{expected}', mismatch: 409 }`,
    ({ url }) => url.startsWith('/cas') && [200],
    /http\.cas succeeded with a wrong \{expected\}/,
  ],
])(
  'a service that answers %s is never ready, and the error says what to mend',
  async ([, lines, front, message]) => {
    const round = roundOn(await startStore(SIX_LINES + lines, front), SHORT_MS);
    await expect(round.driver.awaitReady()).rejects.toThrow(message);
  },
);

test('a port that speaks another protocol, or is closed, is named', async () => {
  const store = await startStore(SIX_LINES);
  const server = createServer((socket) =>
    socket
      .on('error', () => undefined)
      .resume()
      .end('\x01\x02'),
  ).listen(0, '127.0.0.1');
  await once(server, 'listening');
  for (const node of store.ports.keys()) store.ports.set(node, server.address().port);
  const other = roundOn(store, SHORT_MS);
  await expect(other.driver.awaitReady()).rejects.toThrow(/has given no HTTP answer yet; check client-port/);
  await other.driver.close();
  await once(server.close(), 'close');

  const closed = roundOn(store);
  closed.parts.deadlines.startMs = SHORT_MS;
  await expect(closed.driver.awaitReady()).rejects.toThrow(/accepts no client connection; check client-port/);
});
