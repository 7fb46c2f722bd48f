/** Reading the first bytes of a paused socket, before anything else is attached to it. */
import type { Socket } from 'node:net';

/** Waits until any of the sockets has more bytes, or ends. */
function anyActivity(sockets: readonly Socket[]): Promise<void> {
  const events = ['readable', 'end', 'close'];
  return new Promise((resolve) => {
    const wake = (): void => {
      for (const socket of sockets) for (const event of events) socket.off(event, wake);
      resolve();
    };
    for (const socket of sockets) for (const event of events) socket.on(event, wake);
  });
}

export function isOver(socket: Socket): boolean {
  return socket.destroyed || socket.readableEnded;
}

/** Takes up to `count` bytes; nothing if the socket ends, or if `other` speaks or ends, first. */
async function takeSome(socket: Socket, count: number, other?: Socket): Promise<Buffer | undefined> {
  for (;;) {
    if (socket.readableLength > 0) return socket.read(Math.min(count, socket.readableLength)) as Buffer;
    if (isOver(socket) || (other && (isOver(other) || other.readableLength > 0))) return undefined;
    const activity = anyActivity(other ? [socket, other] : [socket]);
    // An empty read is what makes a stream notice its own end.
    for (const each of [socket, other]) each?.read(0);
    await activity;
  }
}

/** Up to `count` next bytes of `socket`, which stay unread; nothing if it ends, or if `other` speaks or ends, first. */
export async function peekBytes(socket: Socket, other: Socket, count: number): Promise<Buffer | undefined> {
  const bytes = await takeSome(socket, count, other);
  if (bytes) socket.unshift(bytes);
  return bytes;
}

export async function peek(socket: Socket, other: Socket): Promise<number | undefined> {
  return (await peekBytes(socket, other, 1))?.[0];
}

/** Passes `count` bytes on in one write, or as many as come before the end, and returns them. */
export async function forwardBytes(source: Socket, sink: Socket, count: number): Promise<Buffer> {
  let bytes = Buffer.alloc(0);
  while (bytes.length < count) {
    const part = await takeSome(source, count - bytes.length, sink);
    if (!part) break;
    bytes = Buffer.concat([bytes, part]);
  }
  if (bytes.length > 0 && sink.writable) sink.write(bytes);
  return bytes;
}
