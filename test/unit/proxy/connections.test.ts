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

test('a listener that hangs up first ends the connection, before a probe for TLS could count as unreadable', async () => {
  const [dialer, listener] = [await socketPair(), await socketPair()];
  const traffic = { opened: vi.fn(), isHeldBack: vi.fn() };
  listener.member.end();
  await new Connections({ codec: rqliteCodec }, traffic).join(
    { dialer: 'n1', listener: 'n2' },
    { dialer: dialer.ours, listener: listener.ours },
  );
  expect(traffic.opened).not.toHaveBeenCalled();
  await once(dialer.member.resume(), 'end');
});
