/** A leader and a follower that write etcd's peer traffic and only count what they read, so that they cost little. */
import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Server, type Socket } from 'node:net';
import * as wire from '../../test/support/etcd-wire.ts';
import { until } from './processes.ts';

/** Where both listen. Whatever stands between them listens on the same ports, at another address. */
export const PEER_ADDRESS = '127.0.78.1';

const TERM = 2n;
const [MSG_APP_RESP, MSG_SNAP] = [4n, 7n];

/** The size of the chunks in which Go sends a body. */
const SNAPSHOT_CHUNK_BYTES = 32 * 1024;

export interface Ports {
  readonly leader: number;
  readonly follower: number;
}

/** What the leader writes at once, and what the follower then answers. */
export interface Exchange {
  readonly appends: Buffer;
  readonly replies: Buffer;
}

export interface Shape {
  readonly appendsAtOnce: number;
  readonly entryBytes: number;
}

function chunk(frames: readonly Buffer[]): Buffer {
  return wire.chunked(Buffer.concat(frames), [Infinity]);
}

/** The leader's log, as the frames that replicate it. Every append has one entry, and commits the one before. */
export class Log {
  readonly #encode = wire.appendEncoder();
  #index = 1n;

  next({ appendsAtOnce, entryBytes }: Shape): Exchange {
    const data = Buffer.alloc(entryBytes, 'x');
    const [appends, replies]: [Buffer[], Buffer[]] = [[], []];
    while (appends.length < appendsAtOnce) {
      const [before, index] = [this.#index, ++this.#index];
      const entries = [{ term: TERM, index, data }];
      appends.push(this.#encode({ term: TERM, logTerm: TERM, index: before, commit: before, entries }));
      replies.push(wire.sized(wire.encodeMessage({ type: MSG_APP_RESP, term: TERM, index })));
    }
    return { appends: chunk(appends), replies: chunk(replies) };
  }
}

/** One connection, on which the listener sends and the dialer counts. */
class Stream {
  sender!: Socket;
  #missing = 0;
  #onArrival = (): void => undefined;

  async open(kind: 'msgapp' | 'message', address: string, server: Server): Promise<this> {
    const onread = { buffer: Buffer.alloc(64 * 1024), callback: (count: number) => this.#count(count) };
    const accepted = once(server, 'connection');
    const dialer = await until(`${address} to listen`, () => {
      const socket = connect({ host: address, port: portOf(server), onread });
      return once(socket, 'connect').then(
        () => socket,
        () => undefined,
      );
    });
    dialer.unref().write(wire.streamRequest(kind));
    [this.sender] = (await accepted) as [Socket];
    await once(this.sender.unref(), 'data');
    await this.carry(wire.STREAM_RESPONSE);
    return this;
  }

  carry(bytes: Buffer): Promise<void> {
    this.#missing = bytes.length;
    this.sender.write(bytes);
    return new Promise((resolve) => (this.#onArrival = resolve));
  }

  #count(bytes: number): boolean {
    if ((this.#missing -= bytes) === 0) this.#onArrival();
    return true;
  }
}

function portOf(server: Server): number {
  return (server.address() as AddressInfo).port;
}

export class Peers {
  private constructor(private readonly servers: Readonly<Record<keyof Ports, Server>>) {}

  static async listen(): Promise<Peers> {
    const servers = { leader: createServer({ noDelay: true }), follower: createServer({ noDelay: true }) };
    for (const server of Object.values(servers)) {
      await once(server.unref().listen(0, PEER_ADDRESS), 'listening');
    }
    return new Peers(servers);
  }

  get ports(): Ports {
    return { leader: portOf(this.servers.leader), follower: portOf(this.servers.follower) };
  }

  /** Opens a stream each way through `address`, as etcd does, and returns what makes one round trip on them. */
  async connect(address: string): Promise<(exchange: Exchange) => Promise<void>> {
    const toFollower = await new Stream().open('msgapp', address, this.servers.leader);
    const toLeader = await new Stream().open('message', address, this.servers.follower);
    return async ({ appends, replies }) => {
      await toFollower.carry(appends);
      await toLeader.carry(replies);
    };
  }

  /** Sends a snapshot through `address` as fast as it will go. The follower reads at most `bytesPerMs`. */
  async sendSnapshot(address: string, databaseBytes: number, bytesPerMs = Infinity): Promise<void> {
    const accepted = once(this.servers.follower, 'connection') as Promise<[Socket]>;
    const leader = connect(this.ports.follower, address);
    const received = accepted.then(([follower]) => readAll(follower, bytesPerMs));
    const part = chunk([Buffer.alloc(SNAPSHOT_CHUNK_BYTES, 'x')]);
    leader.write(wire.SNAPSHOT_HEAD);
    leader.write(chunk([wire.sized(wire.encodeMessage({ type: MSG_SNAP, term: TERM }))]));
    for (let sent = 0; sent < databaseBytes; sent += SNAPSHOT_CHUNK_BYTES) {
      if (!leader.write(part)) await once(leader, 'drain');
    }
    leader.end(wire.LAST_CHUNK).resume();
    const arrived = await received;
    if (arrived !== leader.bytesWritten) {
      throw new Error(`${arrived} of ${leader.bytesWritten} bytes arrived`);
    }
  }
}

async function readAll(socket: Socket, bytesPerMs: number): Promise<number> {
  const began = performance.now();
  socket.on('data', () => {
    const aheadMs = socket.bytesRead / bytesPerMs - (performance.now() - began);
    if (aheadMs <= 0) return;
    socket.pause();
    setTimeout(() => socket.resume(), aheadMs);
  });
  await once(socket, 'end');
  return socket.bytesRead;
}
