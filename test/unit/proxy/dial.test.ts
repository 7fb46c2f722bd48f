// A dialled socket reads into a shared buffer, and must still behave as any other.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { buffer } from 'node:stream/consumers';
import * as tls from 'node:tls';
import { expect, onTestFinished, test, vi } from 'vitest';
import { dial } from '../../../proxy/transport/dial.ts';
import { makeCertificates } from '../../support/certificates.ts';

const dialSenderOf = (bytes: Buffer) => dialTo(createServer((socket) => socket.end(bytes)));

async function dialTo(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return dial({ host: '127.0.0.1', port: server.address().port });
}

test('sockets that are read at once, with pauses, each keep their own bytes in order', async () => {
  const sent = [randomBytes(1_000_000), randomBytes(1_000_000)];
  const readings = sent.map(async (bytes) => {
    const socket = await dialSenderOf(bytes);
    const parts = [];
    socket.on('data', (part) => {
      if (parts.push(part) % 2 > 0) return;
      socket.pause();
      setImmediate(() => socket.resume());
    });
    await once(socket, 'end');
    return Buffer.concat(parts).equals(bytes);
  });
  expect(await Promise.all(readings)).toEqual([true, true]);
});

test('what comes before anyone reads is kept, and can be looked at and put back', async () => {
  const sent = randomBytes(1_000_000);
  const socket = await dialSenderOf(sent);
  await vi.waitUntil(() => socket.readableLength > 0, { timeout: 10_000 });
  socket.unshift(socket.read(1));
  expect((await buffer(socket)).equals(sent)).toBe(true);
});

test('TLS can be started on it', async (context) => {
  const { 'certs/ca.crt': cert, 'certs/ca.key': key } = makeCertificates(context, {});
  const sent = randomBytes(1_000_000);
  const socket = await dialTo(tls.createServer({ cert, key }, (secure) => secure.end(sent)));
  await once(socket, 'connect');
  expect((await buffer(tls.connect({ socket, rejectUnauthorized: false }))).equals(sent)).toBe(true);
});
