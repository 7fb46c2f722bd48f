/** A leader and a follower that write etcd's peer traffic and only count what they read, so that they cost little. */
import { EventEmitter, once } from 'node:events';
import type { Socket } from 'node:net';
import * as wire from '../../test/support/etcd-wire.ts';
import type { Member } from './member.ts';

/** Both listen on both. Connections to the first are turned to our proxy. */
export const [PEER_PORT, UNPROXIED_PORT] = [2380, 2390];

const TERM = 2n;
const [MSG_APP_RESP, MSG_SNAP] = [4n, 7n];

/** The size of the chunks in which Go sends a body. */
const SNAPSHOT_CHUNK_BYTES = 32 * 1024;

type Role = 'leader' | 'follower';

export interface Endpoint {
  readonly host: string;
  readonly port: number;
}

/** Where each peer is dialed. */
export type Route = Readonly<Record<Role, Endpoint>>;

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
  #missing = 0;
  #onArrival = (): void => undefined;

  constructor(
    dialer: Socket,
    private readonly sender: Socket,
  ) {
    dialer.on('data', ({ length }: Buffer) => {
      if ((this.#missing -= length) === 0) this.#onArrival();
    });
  }

  carry(bytes: Buffer): Promise<void> {
    this.#missing = bytes.length;
    this.sender.write(bytes);
    return new Promise((resolve) => (this.#onArrival = resolve));
  }
}

export class Peers {
  /** Emits each connection that either member accepts. */
  readonly #arrivals = new EventEmitter();

  private constructor(private readonly members: Readonly<Record<Role, Member>>) {}

  static async listen(members: Record<Role, Member>): Promise<Peers> {
    const peers = new Peers(members);
    for (const member of Object.values(members)) {
      for (const port of [PEER_PORT, UNPROXIED_PORT]) {
        const server = await member.listen(port);
        server.unref().on('connection', (socket) => peers.#arrivals.emit('connection', socket));
      }
    }
    return peers;
  }

  routeTo(port: number): Route {
    const { leader, follower } = this.members;
    return { leader: { host: leader.address, port }, follower: { host: follower.address, port } };
  }

  /** Opens a stream each way, as etcd does, and returns what makes one round trip on them. */
  async connect(route = this.routeTo(PEER_PORT)): Promise<(exchange: Exchange) => Promise<void>> {
    const toFollower = await this.#openStream('msgapp', 'follower', route.leader);
    const toLeader = await this.#openStream('message', 'leader', route.follower);
    return async ({ appends, replies }) => {
      await toFollower.carry(appends);
      await toLeader.carry(replies);
    };
  }

  /** Sends a snapshot as fast as it will go. The follower reads at most `bytesPerMs`. */
  async sendSnapshot(
    databaseBytes: number,
    bytesPerMs: number,
    route = this.routeTo(PEER_PORT),
  ): Promise<void> {
    const [leader, follower] = await this.#dial('leader', route.follower, wire.SNAPSHOT_HEAD);
    const received = readAll(follower, bytesPerMs);
    const part = chunk([Buffer.alloc(SNAPSHOT_CHUNK_BYTES, 'x')]);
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

  async #openStream(kind: string, receiver: Role, sender: Endpoint): Promise<Stream> {
    const [dialer, listener] = await this.#dial(receiver, sender, wire.streamRequest(kind));
    await once(listener.unref(), 'data');
    const stream = new Stream(dialer.unref(), listener);
    await stream.carry(wire.STREAM_RESPONSE);
    return stream;
  }

  /** Gives the dialer's end and the listener's. */
  async #dial(from: Role, { host, port }: Endpoint, request: Buffer): Promise<[Socket, Socket]> {
    const accepted = once(this.#arrivals, 'connection') as Promise<[Socket]>;
    const dialer = await this.members[from].dial(host, port);
    dialer.setNoDelay().write(request);
    return [dialer, (await accepted)[0].setNoDelay()];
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
