/** Runs in a member's network, and hands its parent sockets. They stay in the network in which they were made. */
import { connect, createServer } from 'node:net';

/** Without a host, it is a port to listen on. */
export interface SocketOrder {
  readonly host?: string;
  readonly port: number;
}

process.on('message', ({ host, port }: SocketOrder) => {
  if (host === undefined) {
    const server = createServer().listen(port, () =>
      process.send?.('listening', server, () => server.close()),
    );
  } else {
    const socket = connect(port, host, () => process.send?.('connected', socket));
    socket.on('error', ({ message }) => process.send?.(message));
  }
});
