import type { Decoder, Frame, Output, Passage, Piece } from '../../codecs/codec.ts';
import type { Transport } from '../../model/sequence/sequence.ts';
import type { Duplicate, Flight } from '../delivery/flight.ts';
import { after, both, Lane, type Wait } from '../delivery/lane.ts';
import type { Channel } from './channel.ts';

/** Held messages wait here and not in the sender's socket, whose writes time out. Beyond this much, the sender does wait. */
const MOST_HELD_BYTES = 16 * 1024 * 1024;

/** What a pipe asks of the rest of the proxy. */
export interface Traffic {
  /** Whether every sender must wait. After a change, each pipe is told to `regulate`. */
  isHeldBack(): boolean;
  opened(pipe: Pipe): void;
  /** A message was read. */
  onMessage(frame: Frame, pipe: Pipe): Flight;
  /** Hashes a message's entries for the trace. That is slow, so it is called after the whole read has been passed on. */
  recordEntries(flight: Flight): void;
  /** Takes a message through its trigger points, and ends with `pipe.deliver`. */
  carry(flight: Flight, pipe: Pipe): void;
  delivered(flight: Flight): void;
  /** Nothing more will happen to a message. */
  complete(flight: Flight): void;
  latencyOf(node: string): Wait;
  /** The wait that partitions and bandwidth limits put on a piece, or with no piece, on the end of the stream. */
  crossing(pipe: Pipe, piece?: Piece): Wait;
  unreadable(from: string, to: string, cause: string): void;
  /** Nothing more will pass, until the pipe is reset. */
  stalled(pipe: Pipe): void;
}

/** What keeps messages in order: a TCP connection, or one call on HTTP/2. */
export interface Connection {
  readonly id: number;
  readonly dialer: string;
  readonly transport: Transport;
  /** Each with the message that waits to be overtaken. Calls share those of their TCP connection. */
  readonly watchers: Map<(delivered: Flight) => void, Flight>;
}

const END_OF_STREAM = 'end';

/** One direction of one connection. It keeps other bytes in their place among the messages, and bounds what is held. */
export class Pipe {
  /** The wire between the two nodes: whatever waits here holds up all behind it. */
  readonly wire = new Lane();
  readonly #waiting: (Flight | Passage | typeof END_OF_STREAM)[] = [];
  #isAccepting = false;
  #isAdmitting = false;
  #messagesUnderWay = 0;
  #heldBytes = 0;
  #isSevered = false;
  #isStalled = false;
  #hasEnded = false;
  #onBodyEnd: ((wasDelivered: boolean) => void) | undefined;

  constructor(
    readonly connection: Connection,
    readonly source: Channel,
    readonly sink: Channel,
    private readonly decoder: Decoder,
    private readonly traffic: Traffic,
  ) {
    traffic.opened(this);
    source.on('bytes', (bytes) => this.#accept(decoder.write(bytes)));
    source.on('signal', (passOn) => this.#accept([signal(passOn)]));
    source.on('end', () => this.#end());
    sink.on('drain', () => this.regulate());
    sink.on('close', () => this.regulate());
  }

  /** Whether what is delivered now can still reach the receiver. */
  get isOpen(): boolean {
    return this.sink.isWritable && !this.#isStalled;
  }

  /** Set once a message has died with its sender. Nothing sent after it may then arrive, as on a real connection. */
  get isSevered(): boolean {
    return this.#isSevered;
  }

  sever(flight: Flight): void {
    this.#isSevered = true;
    this.traffic.complete(flight);
    this.#release(flight);
  }

  /** Writes a message, or drops it. `onDelivered` is called once its last byte is written, if that happens. */
  deliver(flight: Flight, onDelivered?: () => void): void {
    const isDelivered = this.isOpen && !flight.drop;
    if (this.isOpen) this.#perform(this.#outputOf(flight));
    if (this.connection.watchers.size > 0) this.#tellWatchers(flight, isDelivered);
    if (isDelivered && flight.duplicates) return this.#repeat(flight, flight.duplicates, onDelivered);
    if (flight.frame.hasBody) {
      this.#onBodyEnd = (wasWritten) => this.#finish(flight, isDelivered && wasWritten, onDelivered);
    } else {
      this.#finish(flight, isDelivered, onDelivered);
    }
    this.#release(flight);
  }

  /** Shows `watch` each message that is delivered while `flight` still waits. */
  watchUntilTurnOf(flight: Flight, watch: (delivered: Flight) => void): void {
    this.connection.watchers.set(watch, flight);
  }

  /** Ends the whole TCP connection at once. */
  abort(): void {
    this.source.abort();
    this.sink.abort();
  }

  /** Waits out the partitions and bandwidth limits on this pipe's route. */
  cross(piece?: Piece): Wait {
    return this.traffic.crossing(this, piece);
  }

  /** Lets nothing more through, until the pipe is reset. */
  stall(): void {
    this.#isStalled = true;
    this.traffic.stalled(this);
  }

  /** Ends the whole connection, once what was already written has left. */
  reset(): void {
    this.sink.close();
    this.source.close();
  }

  /** Reads from the sender only while there is room for what it sends. */
  regulate(): void {
    // While a read is being passed on, it is too early to say whether the receiver takes it all.
    if (this.#isAccepting) return;
    const isFull = this.#heldBytes > MOST_HELD_BYTES || (this.isOpen && this.sink.isFull);
    this.source.setReading(!isFull && !this.traffic.isHeldBack());
  }

  #finish(flight: Flight, isDelivered: boolean, onDelivered?: () => void): void {
    if (isDelivered) this.traffic.delivered(flight);
    this.traffic.complete(flight);
    if (isDelivered) onDelivered?.();
  }

  #tellWatchers(flight: Flight, isDelivered: boolean): void {
    for (const [watch, waiting] of this.connection.watchers) {
      if (waiting === flight) this.connection.watchers.delete(watch);
      else if (isDelivered && waiting.from === flight.from) watch(flight);
    }
  }

  /** The message stays under way until its last copy is written, so that no bytes that end the stream get ahead of one. */
  #repeat(flight: Flight, duplicates: readonly Duplicate[], onDelivered?: () => void): void {
    this.traffic.delivered(flight);
    let written: Wait;
    for (const duplicate of duplicates) {
      const write = (): Wait => {
        if (!this.isOpen) return;
        this.#perform(flight.frame.deliver(flight.rewrite));
        duplicate.onDelivered();
      };
      const crossed = after(duplicate.wait(), () => this.cross(flight.frame));
      written = both(written, after(crossed, write));
    }
    onDelivered?.();
    void after(written, () => {
      this.traffic.complete(flight);
      return void this.#release(flight);
    });
  }

  #outputOf({ frame, drop, rewrite }: Flight): Output {
    if (drop === undefined) return frame.deliver(rewrite);
    if (drop === 'by-codec') return frame.drop();
    if (drop === 'reset') return { close: true };
    this.stall();
    return {};
  }

  /** The pieces of one read leave in one write, except those that a fault keeps waiting. */
  #accept(pieces: readonly Piece[]): void {
    const flights: Flight[] = [];
    this.#isAccepting = true;
    if (pieces.length > 1) this.sink.cork();
    for (const piece of pieces) {
      this.#heldBytes += piece.size;
      if (piece.kind === 'message') {
        const flight = this.traffic.onMessage(piece, this);
        flights.push(flight);
        this.#waiting.push(flight);
      } else {
        if (piece.warning !== undefined) {
          this.traffic.unreadable(this.source.node, this.sink.node, piece.warning);
        }
        this.#waiting.push(piece);
      }
      this.#admit();
    }
    this.sink.uncork();
    this.#isAccepting = false;
    for (const flight of flights) this.traffic.recordEntries(flight);
    this.regulate();
  }

  #end(): void {
    if (this.#hasEnded) return;
    this.#hasEnded = true;
    this.#accept(this.decoder.end());
    this.#waiting.push(END_OF_STREAM);
    this.#admit();
  }

  #admit(): void {
    if (this.#isAdmitting) return;
    this.#isAdmitting = true;
    for (let next = this.#waiting[0]; next; next = this.#waiting[0]) {
      const mustKeepItsPlace = next === END_OF_STREAM || ('kind' in next && next.kind === 'bytes');
      if (mustKeepItsPlace && this.#messagesUnderWay > 0) break;
      this.#waiting.shift();
      if (next === END_OF_STREAM) {
        this.#send(() => this.#close());
      } else if ('kind' in next) {
        this.#pass(next);
      } else {
        this.#messagesUnderWay++;
        this.traffic.carry(next, this);
      }
    }
    this.#isAdmitting = false;
  }

  #pass(passage: Passage): void {
    const isLost = this.#isSevered;
    this.#send(() => {
      const canWrite = this.isOpen && !isLost;
      if (canWrite) this.#perform(passage.deliver());
      if (passage.endsBody) this.#endBody(canWrite);
      this.#heldBytes -= passage.size;
      this.regulate();
    }, passage);
  }

  #send(arrive: () => void, passage?: Passage): void {
    const latency = this.traffic.latencyOf(this.source.node);
    this.wire.run(() =>
      after(
        after(latency, () => this.cross(passage)),
        () => void arrive(),
      ),
    );
  }

  #release(flight: Flight): void {
    this.#messagesUnderWay--;
    this.#heldBytes -= flight.frame.size;
    this.#admit();
    this.regulate();
  }

  #endBody(wasDelivered: boolean): void {
    const onBodyEnd = this.#onBodyEnd;
    this.#onBodyEnd = undefined;
    onBodyEnd?.(wasDelivered);
  }

  #perform({ forward = [], reply, close, flush }: Output): void {
    if (forward.length > 0) this.sink.write(forward);
    if (reply && this.source.isWritable) this.source.write([reply]);
    if (flush) queueMicrotask(() => void (this.isOpen && this.#perform(flush())));
    if (close) this.reset();
  }

  #close(): void {
    this.#endBody(false);
    this.sink.end(this.source);
  }
}

function signal(passOn: () => void): Passage {
  return {
    kind: 'bytes',
    size: 0,
    deliver() {
      passOn();
      return {};
    },
  };
}
