/**
 * Runs inside a cluster's network: writer ADDRESS... For each count that its parent sends, it makes that many writes
 * to the leader, one after another, and sends back their times.
 */
import assert from 'node:assert';
import { once } from 'node:events';
import { connect, type ClientHttp2Session, type IncomingHttpHeaders } from 'node:http2';
import { PUT } from '../../targets/etcd/api.ts';
import { EtcdClient } from '../../targets/etcd/client.ts';
import { until } from '../support/processes.ts';

const CLIENT_PORT = 2379;
const HEADERS = { ':method': 'POST', ':path': PUT.path, 'content-type': 'application/grpc', te: 'trailers' };

async function leaderAmong(addresses: readonly string[]): Promise<string | undefined> {
  for (const address of addresses) {
    const client = new EtcdClient({ address, port: CLIENT_PORT, timeoutMs: 1000 });
    const status = await client.status().catch(() => undefined);
    client.close();
    if (status?.leads) return address;
  }
  return undefined;
}

/** gRPC by hand, since the library's own time would count on both sides of the ratio and make it look better. */
async function timePut(session: ClientHttp2Session, key: string): Promise<number> {
  const request = PUT.serialize({ key, value: 'x'.repeat(100) });
  const body = Buffer.concat([Buffer.alloc(5), request]);
  body.writeUInt32BE(request.length, 1);
  const began = performance.now();
  const [trailers] = (await once(session.request(HEADERS).end(body).resume(), 'trailers')) as [
    IncomingHttpHeaders,
  ];
  const tookMs = performance.now() - began;
  assert.equal(trailers['grpc-status'], '0');
  return tookMs;
}

async function timePuts(session: ClientHttp2Session, count: number): Promise<number[]> {
  const timesMs: number[] = [];
  while (timesMs.length < count) timesMs.push(await timePut(session, `key-${timesMs.length}`));
  return timesMs;
}

const leader = await until('a leader', () => leaderAmong(process.argv.slice(2)));
const session = connect(`http://${leader}:${CLIENT_PORT}`);
process.on(
  'message',
  (count: number) => void timePuts(session, count).then((times) => process.send?.(times)),
);
process.on('disconnect', () => process.exit());
process.send?.([]);
