import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { expect, onTestFinished, test, vi } from 'vitest';
import { rqliteCodec } from '../../../codecs/hashicorp/index.ts';
import { Connections } from '../../../proxy/transport/connections.ts';

/** A member's socket, and the proxy's end of it. */
async function socketPair() {
  const server = createServer({ allowHalfOpen: true, pauseOnConnect: true }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const member = connect({ port: server.address().port, host: '127.0.0.1', allowHalfOpen: true });
  const [ours] = await once(server, 'connection');
  server.close();
  onTestFinished(() => [member, ours].forEach((socket) => socket.destroy()));
  return { member, ours };
}

test('a probe for TLS that comes after its listener has hung up is not unreadable traffic', async () => {
  const [dialer, listener] = [await socketPair(), await socketPair()];
  const heard = vi.fn();
  const traffic = {
    ...Object.fromEntries(
      ['isHeldBack', 'opened', 'latencyOf', 'crossing', 'recordEntries'].map((name) => [name, vi.fn()]),
    ),
    onMessage: (frame) => ({ frame }),
    carry: () => heard('as bytes'),
    unreadable: (from, to, cause) => heard(cause),
  };
  listener.member.end();
  await new Connections({ codec: rqliteCodec }, traffic).join(
    { dialer: 'n1', listener: 'n2' },
    { dialer: dialer.ours, listener: listener.ours },
  );
  dialer.member.write(Buffer.of(0x16, 3, 1));
  await vi.waitUntil(() => heard.mock.calls.length > 0);
  expect(heard.mock.calls).toEqual([['as bytes']]);
});
