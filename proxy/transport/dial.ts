import { connect, type Socket, type TcpNetConnectOpts } from 'node:net';

/** Each read is copied out before the next, so one buffer serves all sockets. */
const READ_BUFFER = Buffer.allocUnsafeSlow(64 * 1024);

/**
 * Connects a socket that behaves as any other, but reads at less cost: Node would allocate 64 KiB for each read of
 * a few bytes, and queue them. It offers no such way for the sockets that a server accepts.
 */
export function dial(options: TcpNetConnectOpts): Socket {
  const onRead = (count: number): boolean => {
    const bytes = Buffer.allocUnsafe(count);
    READ_BUFFER.copy(bytes, 0, 0, count);
    if (!socket.readableFlowing || socket.readableLength > 0) return socket.push(bytes);
    socket.emit('data', bytes);
    return true;
  };
  const socket = connect({ ...options, onread: { buffer: READ_BUFFER, callback: onRead } });
  return socket;
}
