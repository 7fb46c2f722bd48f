/** The clients against scripted servers. A write may count as refused only if it cannot have happened. */
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Refused } from '../../../model/errors.ts';
import { consul } from '../../../targets/consul/index.ts';
import { rqlite } from '../../../targets/rqlite/index.ts';
import type { Target } from '../../../targets/target.ts';

type Answer = readonly [status: number, body: string] | 'reset' | 'silence' | 'half';

async function scripted(target: Target, ...answers: Answer[]) {
  const requests: string[] = [];
  const server = createServer((request, response) => {
    const answer = answers[requests.push(`${request.method} ${request.url}`) - 1];
    if (answer === 'reset') request.socket.resetAndDestroy();
    else if (answer === 'half') response.writeHead(200, { 'Content-Length': 9 }).write('true');
    else if (answer !== 'silence') response.writeHead(answer[0], { Location: '/' }).end(answer[1]);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { address, port } = server.address() as AddressInfo;
  const client = target.connect({ address, port, timeoutMs: 1000 });
  onTestFinished(() => {
    client.close();
    server.close();
  });
  return { client, requests, server };
}

const outcomeOf = (request: Promise<unknown>) =>
  request.then(
    () => 'ok',
    (error) => (error instanceof Refused ? 'refused' : 'unknown'),
  );

const OUTCOMES: [string, Target, Answer][] = [
  ['ok', consul, [200, 'true']],
  ['refused', consul, [500, 'No cluster leader']],
  ['refused', consul, [403, 'Permission denied']],
  ['unknown', consul, [500, 'rpc error making call: leadership lost while committing log']],
  ['unknown', consul, [500, 'rpc error making call: EOF']],
  ['unknown', consul, [200, '']],
  ['unknown', consul, 'reset'],
  ['unknown', consul, 'silence'],
  ['unknown', consul, 'half'],
  ['ok', rqlite, [200, '{"results":[{"rows_affected":1}]}']],
  ['refused', rqlite, [503, 'leader not found\n']],
  ['unknown', rqlite, [200, '{"results":[],"error":"not leader"}']],
  ['unknown', rqlite, [200, '{"results":[{"error":"database is locked"}]}']],
  ['unknown', rqlite, [200, '{"results":[]}']],
  ['unknown', rqlite, [301, '']],
];

test.for(OUTCOMES)('write %$ is %s, and is sent once', async ([outcome, target, answer]) => {
  const { client, requests } = await scripted(target, answer);
  expect(await outcomeOf(client.write('k', 1))).toBe(outcome);
  expect(requests).toHaveLength(1);
});

test('a reset of a reused connection is unknown too', async () => {
  const { client, requests } = await scripted(consul, [200, 'true'], 'reset');
  await client.write('k', 1);
  expect(await outcomeOf(client.write('k', 2))).toBe('unknown');
  expect(requests).toHaveLength(2);
});

test('a member that stopped listening refuses, until it is back', async () => {
  const { client, server } = await scripted(consul);
  const { address, port } = server.address() as AddressInfo;
  await vi.waitUntil(() => client.isConnected());
  await once(server.close(), 'close');
  expect(await outcomeOf(client.write('k', 1))).toBe('refused');
  expect(client.isConnected()).toBe(false);
  server.listen(port, address);
  await vi.waitUntil(() => client.isConnected());
});

test('closing leaves an open write unknown, and sends no more', async () => {
  const { client, requests } = await scripted(consul, 'silence');
  const outcome = outcomeOf(client.write('k', 1));
  await vi.waitUntil(() => requests.length > 0);
  client.close();
  expect([await outcome, await outcomeOf(client.write('k', 2))]).toEqual(['unknown', 'refused']);
});

describe("Consul's cas", () => {
  const HOLDS_7: Answer = [200, JSON.stringify([{ Key: 'k', Value: btoa('7'), ModifyIndex: 40 }])];

  test('swaps at the index where a consistent read saw the value', async () => {
    const { client, requests } = await scripted(consul, HOLDS_7, [200, 'true'], HOLDS_7, [200, 'false']);
    const swaps = [];
    for (const expected of [7, 6, null]) swaps.push(await client.compareAndSwap('k', expected, 8));
    expect(swaps).toEqual([true, false, false]);
    const read = 'GET /v1/kv/k?consistent';
    expect(requests).toEqual([read, 'PUT /v1/kv/k?cas=40', read, 'PUT /v1/kv/k?cas=0']);
  });

  test('is refused if its read fails, and unknown if its write does', async () => {
    const { client } = await scripted(consul, 'reset', HOLDS_7, 'reset');
    expect(await outcomeOf(client.compareAndSwap('k', 7, 8))).toBe('refused');
    expect(await outcomeOf(client.compareAndSwap('k', 7, 8))).toBe('unknown');
  });
});

test("rqlite's own copy keeps a doubled row, and its term stays exact", async () => {
  const { client, requests } = await scripted(
    rqlite,
    [200, '{"results":[{"values":[["k",1]]},{"values":[["list",2],["list",3],["list",2]]}]}'],
    [200, '{"store":{"raft":{"last_log_term":2,"state":"Leader","term":9223372036854775807}}}'],
  );
  expect(await client.readOwnCopy('')).toEqual({ k: 1, list: [2, 3, 2] });
  expect(requests).toEqual(['POST /db/query?level=none']);
  expect(await client.status()).toEqual({ leads: true, term: '9223372036854775807' });
});
