/** Sorts TCP segments into connections, and hands each side's bytes on in order. */
import QuickLRU from 'quick-lru';
import { OTHER, type Joined, type Side } from '../codec.ts';
import { formatEndpoint, type Endpoint, type Segment } from './segment.ts';
import { Stream, type Hole } from './stream.ts';

/** Closed ones count too: they are kept so that a late retransmission is not taken for a new connection. */
const MOST_CONNECTIONS = 50_000;

export type Ends = Readonly<Record<Side, Endpoint>>;

/** Takes the bytes of one connection. */
export interface Reader {
  write(side: Side, bytes: Buffer): void;
  /** Called once for each side whose start was seen. */
  end(side: Side, hole?: Hole): void;
}

export interface Audience {
  open(ends: Ends, joined?: Joined): Reader;
  /** Whether a connection can be read from these bytes on. */
  join(bytes: Buffer): Joined | undefined;
  /** Called once for each connection with data whose handshake is not in the capture. */
  onMissedStart(segment: Segment): void;
}

class Connection {
  readonly #streams: Partial<Record<Side, Stream>> = {};
  /** The sequence number that each side started with, which outlives its stream. */
  readonly starts: Partial<Record<Side, number>> = {};
  /** Made with the first byte, and let go with the last. */
  #reader: Reader | undefined;
  isMissReported = false;

  constructor(
    readonly ends: Ends,
    private readonly audience: Audience,
    joined?: Joined,
  ) {
    this.#reader = joined && audience.open(ends, joined);
  }

  sideOf({ address, port }: Endpoint): Side {
    return address === this.ends.dialer.address && port === this.ends.dialer.port ? 'dialer' : 'listener';
  }

  start(side: Side, sequence: number): void {
    if (this.starts[side] !== sequence) this.#streams[side] = new Stream((this.starts[side] = sequence));
  }

  /** Whether a SYN-ACK answers this connection's SYN, which may have carried data. */
  isAnsweredBy(acknowledged: number): boolean {
    return this.starts.dialer === acknowledged || (this.#streams.dialer?.hasReached(acknowledged) ?? false);
  }

  add(side: Side, segment: Segment): void {
    if (segment.acknowledged !== undefined) this.#streams[OTHER[side]]?.acknowledge(segment.acknowledged);
    const stream = this.#streams[side];
    if (!stream) return;
    for (const bytes of stream.add(segment)) this.#read().write(side, bytes);
    if (stream.isOver) this.#end(side);
  }

  end(): void {
    this.#end('dialer');
    this.#end('listener');
  }

  #end(side: Side): void {
    const stream = this.#streams[side];
    if (!stream) return;
    this.#streams[side] = undefined;
    if (this.#reader ?? stream.hole) this.#read().end(side, stream.hole);
    if (!this.#streams[OTHER[side]]) this.#reader = undefined;
  }

  #read(): Reader {
    return (this.#reader ??= this.audience.open(this.ends));
  }
}

export class Connections {
  readonly #byEnds = new QuickLRU<string, Connection>({
    maxSize: MOST_CONNECTIONS,
    onEviction: (_, connection) => connection.end(),
  });

  constructor(private readonly audience: Audience) {}

  add(segment: Segment): void {
    // Data may still be under way behind a reset, and its own numbers need not be the connection's.
    if (segment.isReset) return;
    const key = [segment.from, segment.to].map(formatEndpoint).sort().join(' ');
    const known = this.#byEnds.get(key);
    const connection = segment.isSyn ? this.#greet(segment, known) : this.#continue(segment, known);
    if (!connection) return;
    if (connection !== known) {
      known?.end();
      this.#byEnds.set(key, connection);
    }
    connection.add(connection.sideOf(segment.from), segment);
  }

  end(): void {
    for (const [, connection] of this.#byEnds.entriesAscending()) connection.end();
  }

  /** The connection of a segment that is no SYN. One whose start was missed is joined as soon as it can be. */
  #continue(segment: Segment, known?: Connection): Connection | undefined {
    const { from, to, sequence, acknowledged, payload, cutBytes } = segment;
    if (payload.length + cutBytes === 0 || known?.starts[known.sideOf(from)] !== undefined) return known;
    if (!known?.isMissReported) this.audience.onMissedStart(segment);

    const joined = known?.starts.dialer === undefined ? this.audience.join(payload) : undefined;
    const ends =
      joined?.side === 'listener' ? { dialer: to, listener: from } : { dialer: from, listener: to };
    const connection = known && !joined ? known : new Connection(ends, this.audience, joined);
    connection.isMissReported = true;
    if (joined && acknowledged !== undefined) {
      connection.start(joined.side, sequence);
      connection.start(OTHER[joined.side], acknowledged);
    }
    return connection;
  }

  /** A SYN with other numbers than the known connection's means that the ports are used again. */
  #greet({ from, to, sequence, acknowledged }: Segment, known?: Connection): Connection {
    const start = (sequence + 1) >>> 0;
    if (acknowledged === undefined) {
      if (known?.starts.dialer === start) return known;
      const connection = new Connection({ dialer: from, listener: to }, this.audience);
      connection.start('dialer', start);
      return connection;
    }
    const isKnown = known?.isAnsweredBy(acknowledged) ?? false;
    const connection =
      known && isKnown ? known : new Connection({ dialer: to, listener: from }, this.audience);
    if (!isKnown) connection.start('dialer', acknowledged);
    connection.start('listener', start);
    return connection;
  }
}
