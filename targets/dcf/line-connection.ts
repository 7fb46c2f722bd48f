import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { createInterface } from 'node:readline';
import type { Endpoint } from '../../model/cluster.ts';
import type { Connection } from '../clients/pooled.ts';

/** Each request is one line, and so is its answer. */
export class LineConnection implements Connection {
  readonly opened: Promise<unknown>;
  readonly #socket: Socket;
  #waiting: { resolve(line: string): void; reject(error: Error): void } | undefined;

  constructor({ address, port }: Endpoint) {
    const socket = (this.#socket = connect({ host: address, port, noDelay: true }));
    this.opened = once(socket, 'connect');
    const fail = (error: Error): void => this.#waiting?.reject(error);
    // Before the line reader sees the end, since it would pass half an answer off as a line.
    socket.on('end', () => fail(new Error('the node closed the connection')));
    socket.on('error', fail);
    createInterface({ input: socket })
      .on('line', (line) => this.#waiting?.resolve(line))
      .on('error', fail);
  }

  get isClosed(): boolean {
    return !this.#socket.writable;
  }

  ask(request: string): Promise<string> {
    return new Promise((resolve, reject) => {
      this.#waiting = { resolve, reject };
      this.#socket.write(`${request}\n`);
    });
  }

  close(): void {
    this.#socket.destroy(new Error('the client is closed'));
  }
}
