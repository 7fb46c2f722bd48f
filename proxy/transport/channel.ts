import { EventEmitter } from 'node:events';
import type { Socket } from 'node:net';
import { TLSSocket } from 'node:tls';

interface ChannelEvents {
  bytes: [Buffer];
  /** The member sent something beside its bytes, such as HTTP/2's headers. The function passes it on. */
  signal: [() => void];
  /** The member will send no more. It may be said twice. */
  end: [];
  close: [];
  /** It may no longer be full. */
  drain: [];
}

/** The proxy's line to one member: the source of one pipe, and the sink of the other. */
export abstract class Channel extends EventEmitter<ChannelEvents> {
  constructor(
    readonly node: string,
    /** The connection that it is, or is a part of. */
    readonly socket: Socket,
  ) {
    super();
  }

  abstract readonly isWritable: boolean;
  /** Whether the member has yet to take what was written. */
  abstract readonly isFull: boolean;
  /** Begins the events. */
  abstract start(): void;
  abstract setReading(isReading: boolean): void;
  abstract write(buffers: readonly Buffer[]): void;
  /** Passes on the `end` of the other member's channel. */
  abstract end(other: Channel): void;
  /** Breaks off, once what was already written has left. */
  abstract close(): void;
  /** Keeps writes back, to send them as one at `uncork`. */
  cork(): void {}
  uncork(): void {}

  /** Ends the whole connection at once, as a TCP reset where TLS does not hide the socket. */
  abort(): void {
    const { socket } = this;
    // What counts as delivered leaves first.
    this.uncork();
    if (socket.writable && !(socket instanceof TLSSocket)) socket.resetAndDestroy();
    else socket.destroy();
  }
}

export class SocketChannel extends Channel {
  get isWritable(): boolean {
    return this.socket.writable;
  }

  get isFull(): boolean {
    return this.socket.writableNeedDrain && this.socket.writableLength > 0;
  }

  start(): void {
    const { socket } = this;
    socket.on('data', (bytes: Buffer) => this.emit('bytes', bytes));
    socket.on('drain', () => this.emit('drain'));
    socket.on('end', () => this.emit('end'));
    socket.on('close', () => {
      this.emit('end');
      this.emit('close');
    });
    if (socket.readableEnded || socket.destroyed) this.emit('end');
    else socket.resume();
  }

  setReading(isReading: boolean): void {
    if (isReading) this.socket.resume();
    else this.socket.pause();
  }

  write(buffers: readonly Buffer[]): void {
    if (buffers.length > 1) this.cork();
    for (const bytes of buffers) this.socket.write(bytes);
    if (buffers.length > 1) this.uncork();
  }

  /** Hands on a half-close as one; if the sender is gone altogether, so is the connection. */
  end({ socket: sender }: Channel): void {
    this.socket.end();
    if (sender.closed) this.close();
    else sender.once('close', () => this.close());
  }

  close(): void {
    this.socket.destroySoon();
  }

  override cork(): void {
    this.socket.cork();
  }

  override uncork(): void {
    this.socket.uncork();
  }
}
