/** One call through the proxy: a stream from the dialer, and another to the listener, each as a channel. */
import { constants } from 'node:http2';
import type { ClientHttp2Session, ClientHttp2Stream, Http2Stream } from 'node:http2';
import type { OutgoingHttpHeaders, ServerHttp2Stream } from 'node:http2';
import type { Socket } from 'node:net';
import type { Link } from '../../../model/cluster.ts';
import { attempt } from '../../../model/errors.ts';
import { Channel } from '../channel.ts';
import type { Pair } from '../tls.ts';
import { headersOf } from './headers.ts';

const { NGHTTP2_CANCEL, NGHTTP2_FLAG_END_STREAM, NGHTTP2_INTERNAL_ERROR, NGHTTP2_REFUSED_STREAM } = constants;

/** What a gRPC client makes of a connection that breaks. */
const UNAVAILABLE = { 'grpc-status': '14', 'grpc-message': 'the call was cut off' };

export interface CallParts {
  readonly link: Link;
  readonly sockets: Pair<Socket>;
  readonly client: ClientHttp2Session;
  readonly incoming: ServerHttp2Stream;
  /** The request's headers. */
  readonly head: OutgoingHttpHeaders;
  readonly isUnary: boolean;
}

export class Call {
  readonly channels: { readonly dialer: DialerChannel; readonly listener: ListenerChannel };

  /** `onOver` is called once nothing more is to be sent to the listener. */
  constructor(parts: CallParts, onOver: () => void) {
    const dialer: DialerChannel = new DialerChannel(parts, () => listener);
    const listener = new ListenerChannel(parts, dialer, onOver);
    this.channels = { dialer, listener };
  }

  /** The listener takes no new calls. One that it has not yet seen is turned away, and may be made again. */
  refuse(): void {
    this.channels.listener.refuse();
  }
}

/**
 * Node ends a stream cleanly even as it resets it, unless the stream waits for trailers. So all streams here wait for
 * them: a snapshot that is cut off must not look whole.
 */
abstract class StreamChannel extends Channel {
  protected abstract readonly stream: Http2Stream | undefined;

  get isFull(): boolean {
    return this.stream?.writableNeedDrain ?? false;
  }

  setReading(isReading: boolean): void {
    // Data that flows before anything listens is lost.
    if (!this.stream?.listenerCount('data')) return;
    if (isReading) this.stream.resume();
    else this.stream.pause();
  }

  protected watch(stream: Http2Stream): void {
    // The `close` that follows an error is what the pipes act on.
    stream.on('error', () => undefined);
    stream.on('drain', () => this.emit('drain'));
    stream.on('close', () => this.over());
  }

  protected over(): void {
    this.emit('end');
    this.emit('close');
  }
}

function endWith(stream: Http2Stream, trailers: OutgoingHttpHeaders): void {
  stream.once('wantTrailers', () => sendHeaders(stream, () => stream.sendTrailers(trailers))).end();
}

/** Node refuses some headers that other servers send, such as a second `date`. */
function sendHeaders(stream: Http2Stream, send: () => void): void {
  try {
    send();
  } catch {
    stream.close(NGHTTP2_INTERNAL_ERROR);
  }
}

class DialerChannel extends StreamChannel {
  protected readonly stream: ServerHttp2Stream;

  constructor(
    private readonly parts: CallParts,
    private readonly listener: () => ListenerChannel,
  ) {
    super(parts.link.dialer, parts.sockets.dialer);
    this.stream = parts.incoming;
  }

  get isWritable(): boolean {
    return this.stream.writable;
  }

  start(): void {
    const { stream } = this;
    // One that died with its session before it was handed to us has yet to say so.
    this.watch(stream);
    if (stream.destroyed) return this.over();
    // A unary call waits for its message, so that a delay does not use up the deadline that its headers give.
    if (!this.parts.isUnary) this.emit('signal', () => this.listener().open());
    stream.on('data', (bytes: Buffer) => this.emit('bytes', bytes));
    stream.on('end', () => stream.closed || this.emit('signal', () => this.listener().endRequest()));
  }

  respond(headers: OutgoingHttpHeaders, endStream: boolean): void {
    const options = { endStream, waitForTrailers: !endStream, sendDate: false };
    sendHeaders(this.stream, () => this.stream.respond(headers, options));
  }

  write(buffers: readonly Buffer[]): void {
    for (const bytes of buffers) this.stream.write(bytes);
  }

  endResponse(trailers: OutgoingHttpHeaders): void {
    endWith(this.stream, trailers);
  }

  end(): void {
    const { resetCode } = this.listener();
    if (resetCode && this.isWritable) this.stream.close(resetCode);
    else this.close();
  }

  close(): void {
    if (!this.isWritable) return;
    const contentType = String(this.parts.head['content-type']);
    if (!contentType.startsWith('application/grpc')) this.stream.close(NGHTTP2_INTERNAL_ERROR);
    else if (this.stream.headersSent) this.endResponse(UNAVAILABLE);
    else this.respond({ ':status': 200, 'content-type': contentType, ...UNAVAILABLE }, true);
  }
}

class ListenerChannel extends StreamChannel {
  protected stream: ClientHttp2Stream | undefined;
  /** Set if the listener itself reset the call, or can be said to have. */
  resetCode: number | undefined;
  #isClosed = false;

  constructor(
    private readonly parts: CallParts,
    private readonly dialer: DialerChannel,
    private readonly onOver: () => void,
  ) {
    super(parts.link.listener, parts.sockets.listener);
  }

  get isWritable(): boolean {
    if (this.#isClosed) return false;
    return this.stream && !this.parts.isUnary ? this.stream.writable : this.#takesCalls;
  }

  get #takesCalls(): boolean {
    return !this.parts.client.closed && !this.parts.client.destroyed;
  }

  start(): void {
    if (!this.#takesCalls) this.refuse();
  }

  refuse(): void {
    if (this.stream) return;
    this.resetCode = NGHTTP2_REFUSED_STREAM;
    this.close();
  }

  open(): void {
    const stream = (this.stream = this.#request());
    if (!stream) return this.close();
    stream.prependListener(
      'close',
      () => (this.resetCode = this.parts.client.destroyed ? undefined : stream.rstCode),
    );
    this.watch(stream);
    // Data that came before the headers were passed on would be given headers of Node's own.
    stream.once('response', (_, flags, raw: string[] = []) => {
      const isWhole = (flags & NGHTTP2_FLAG_END_STREAM) !== 0;
      this.emit('signal', () => this.dialer.respond(headersOf(raw), isWhole));
      stream.on('data', (bytes: Buffer) => this.emit('bytes', bytes));
      if (!isWhole) this.#passEndOf(stream);
    });
  }

  /** Each write to a unary call is a whole request. A second is a duplicate: a call whose answer nobody awaits. */
  write(buffers: readonly Buffer[]): void {
    if (!this.parts.isUnary) {
      for (const bytes of buffers) this.stream?.write(bytes);
    } else if (this.stream) {
      this.#request()
        ?.on('error', () => undefined)
        .end(Buffer.concat(buffers))
        .resume();
    } else {
      this.#openWith(Buffer.concat(buffers));
    }
  }

  endRequest(): void {
    if (!this.stream) this.#openWith(Buffer.alloc(0));
    else if (!this.parts.isUnary) endWith(this.stream, {});
  }

  end(): void {
    this.close();
  }

  close(): void {
    if (this.#isClosed) return;
    this.#isClosed = true;
    const { stream } = this;
    // Node writes at the end of this turn, and a reset would take back what has not left.
    if (stream && !stream.closed) setImmediate(() => stream.close(NGHTTP2_CANCEL));
    if (!stream) this.over();
    this.onOver();
  }

  #openWith(request: Buffer): void {
    this.open();
    this.stream?.end(request);
  }

  /** Nothing, if Node will not send such headers. */
  #request(): ClientHttp2Stream | undefined {
    const { client, head, isUnary } = this.parts;
    return attempt(() => client.request(head, { endStream: false, waitForTrailers: !isUnary }));
  }

  #passEndOf(stream: ClientHttp2Stream): void {
    let trailers: OutgoingHttpHeaders | undefined;
    stream.once('trailers', (_, __, raw: string[] = []) => (trailers = headersOf(raw)));
    // A stream that is reset ends too.
    stream.once('end', () => {
      if (trailers ?? !stream.rstCode) this.emit('signal', () => this.dialer.endResponse(trailers ?? {}));
    });
  }
}
