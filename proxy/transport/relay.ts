import { once } from 'node:events';
import { createServer, type Server, type Socket } from 'node:net';
import type { Side } from '../../codecs/codec.ts';
import type { Endpoint } from '../../model/cluster.ts';
import { dial } from './dial.ts';

const SOCKET_OPTIONS = { allowHalfOpen: true, noDelay: true };

/** Owns the proxy's sockets: it accepts, dials on, and hands over each pair, unread, once both are connected. */
export class Relay {
  readonly #servers: Server[] = [];
  readonly #sockets = new Set<Socket>();

  async listen(
    at: Endpoint,
    onward: Endpoint,
    /** If this returns false, it has taken the dialer's socket over. */
    admits: (dialer: Socket) => boolean,
    onPair: (sockets: Record<Side, Socket>) => void,
  ): Promise<void> {
    const server = createServer({ ...SOCKET_OPTIONS, pauseOnConnect: true }, (dialer) => {
      this.#track(dialer);
      if (!admits(dialer)) return;
      const listener = dial({ ...SOCKET_OPTIONS, host: onward.address, port: onward.port });
      this.#track(listener);
      const refuse = (): void => void (dialer.destroyed || dialer.resetAndDestroy());
      listener.once('error', refuse);
      listener.once('connect', () => {
        listener.off('error', refuse);
        if (dialer.destroyed) return void listener.destroy();
        onPair({ dialer, listener });
      });
    });
    this.#servers.push(server);
    await once(server.listen(at.port, at.address), 'listening');
  }

  async close(): Promise<void> {
    const closed = this.#servers.map((server) => once(server.close(), 'close'));
    for (const socket of this.#sockets) socket.destroy();
    await Promise.all(closed);
  }

  #track(socket: Socket): void {
    this.#sockets.add(socket);
    // A reset is ordinary here, and the `close` that follows it is what the pipes act on.
    socket.on('error', () => undefined);
    socket.on('close', () => this.#sockets.delete(socket));
  }
}
