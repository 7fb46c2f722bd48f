import type { Socket } from 'node:net';
import { TLSSocket } from 'node:tls';
import type { Decoder, Frame, Output, Passage, Piece } from '../../codecs/codec.ts';
import type { Transport } from '../../model/sequence/sequence.ts';
import type { Duplicate, Flight } from '../delivery/flight.ts';
import { after, both, Lane, type Wait } from '../delivery/lane.ts';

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

export interface Connection {
  readonly id: number;
  readonly transport: Transport;
}

export interface PipeEnd {
  readonly node: string;
  readonly socket: Socket;
}

const END_OF_STREAM = 'end';

/** One direction of one connection. It keeps other bytes in their place among the messages, and bounds what is held. */
export class Pipe {
  /** The wire between the two nodes: whatever waits here holds up all behind it. */
  readonly wire = new Lane();
  readonly #waiting: (Flight | Passage | typeof END_OF_STREAM)[] = [];
  readonly #watchers = new Map<(delivered: Flight) => void, Flight>();
  #isAdmitting = false;
  #messagesUnderWay = 0;
  #heldBytes = 0;
  #isSevered = false;
  #isStalled = false;
  #hasEnded = false;
  #onBodyEnd: ((wasDelivered: boolean) => void) | undefined;

  constructor(
    readonly connection: Connection,
    readonly source: PipeEnd,
    readonly sink: PipeEnd,
    private readonly decoder: Decoder,
    private readonly traffic: Traffic,
  ) {}

  start(): void {
    const { source, sink } = this;
    this.traffic.opened(this);
    source.socket.on('data', (bytes: Buffer) => this.#accept(this.decoder.write(bytes)));
    source.socket.on('end', () => this.#end());
    source.socket.on('close', () => this.#end());
    sink.socket.on('drain', () => this.regulate());
    sink.socket.on('close', () => this.regulate());
    if (source.socket.readableEnded || source.socket.destroyed) this.#end();
    else source.socket.resume();
  }

  /** Whether what is delivered now can still reach the receiver. */
  get isOpen(): boolean {
    return this.sink.socket.writable && !this.#isStalled;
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
    if (this.#watchers.size > 0) this.#tellWatchers(flight, isDelivered);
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
    this.#watchers.set(watch, flight);
  }

  /** Ends the whole connection at once, as a TCP reset where TLS does not hide the socket. */
  abort(): void {
    for (const { socket } of [this.source, this.sink]) {
      // What counts as delivered leaves first.
      socket.uncork();
      if (socket.writable && !(socket instanceof TLSSocket)) socket.resetAndDestroy();
      else socket.destroy();
    }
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
    this.sink.socket.destroySoon();
    this.source.socket.destroySoon();
  }

  /** Reads from the sender only while there is room for what it sends. */
  regulate(): void {
    const { socket } = this.sink;
    // While a read is being passed on, it is too early to say whether the receiver takes it all.
    if (socket.writableCorked > 0) return;
    const isReceiverSlow = this.isOpen && socket.writableNeedDrain && socket.writableLength > 0;
    const isFull = this.#heldBytes > MOST_HELD_BYTES || isReceiverSlow;
    if (isFull || this.traffic.isHeldBack()) this.source.socket.pause();
    else this.source.socket.resume();
  }

  #finish(flight: Flight, isDelivered: boolean, onDelivered?: () => void): void {
    if (isDelivered) this.traffic.delivered(flight);
    this.traffic.complete(flight);
    if (isDelivered) onDelivered?.();
  }

  #tellWatchers(flight: Flight, isDelivered: boolean): void {
    for (const [watch, waiting] of this.#watchers) {
      if (waiting === flight) this.#watchers.delete(watch);
      else if (isDelivered) watch(flight);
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
    if (pieces.length > 1) this.sink.socket.cork();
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
    this.sink.socket.uncork();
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
    const { socket } = this.sink;
    if (forward.length > 1) socket.cork();
    for (const bytes of forward) socket.write(bytes);
    if (forward.length > 1) socket.uncork();
    if (reply && this.source.socket.writable) this.source.socket.write(reply);
    if (flush) queueMicrotask(() => void (this.isOpen && this.#perform(flush())));
    if (close) this.reset();
  }

  /** Hands on a half-close as one; if the sender is gone altogether, so is the connection. */
  #close(): void {
    this.#endBody(false);
    const { socket } = this.source;
    this.sink.socket.end();
    if (socket.closed) this.sink.socket.destroySoon();
    else socket.once('close', () => this.sink.socket.destroySoon());
  }
}
