/**
 * Takes HTTP/2 off a peer connection: the proxy is a server to the dialer, and a client to the listener. A frame could
 * not simply be held, since all calls share one header table and one window.
 */
import { connect, type Http2Session } from 'node:http2';
import type { Socket } from 'node:net';
import type { CallDecoders, Codec } from '../../../codecs/codec.ts';
import type { Link } from '../../../model/cluster.ts';
import { Channel } from '../channel.ts';
import { peekBytes } from '../peek.ts';
import type { Pair } from '../tls.ts';
import { Call } from './call.ts';
import { headersOf } from './headers.ts';
import { serve } from './resets.ts';

const CLIENT_PREFACE = 'PRI';
/** A server's first frame: two bytes of a short length, and then a third and the type of SETTINGS. */
const SERVER_PREFACE = /^0000..04$/;

const WINDOW_BYTES = 1024 * 1024;
const NO_LIMIT = 2 ** 31 - 1;

/** Node's limits guard a server against strangers. Here, what is too much is for the members to say. */
const OPTIONS = {
  maxSessionMemory: NO_LIMIT,
  maxHeaderListPairs: NO_LIMIT,
  maxSendHeaderBlockLength: NO_LIMIT,
  peerMaxConcurrentStreams: NO_LIMIT,
  settings: { initialWindowSize: WINDOW_BYTES, enablePush: false },
};

/** Either side may speak first. */
export async function speaksHttp2({ dialer, listener }: Pair<Socket>): Promise<boolean> {
  const request = await peekBytes(dialer, listener, CLIENT_PREFACE.length);
  if (request) return request.toString('latin1') === CLIENT_PREFACE;
  return SERVER_PREFACE.test((await peekBytes(listener, dialer, 4))?.toString('hex') ?? '');
}

/** `pipe` joins two channels: first those of the connection itself, and then those of each call. */
export function relayCalls(
  link: Link,
  sockets: Pair<Socket>,
  openCall: NonNullable<Codec['openCall']>,
  pipe: (channels: Pair<Channel>, call?: CallDecoders) => void,
): void {
  if (sockets.dialer.destroyed || sockets.listener.destroyed) {
    return Object.values(sockets).forEach((socket) => socket.destroy());
  }
  const server = serve(sockets.dialer, OPTIONS);
  const client = connect('http://listener', { ...OPTIONS, createConnection: () => sockets.listener });
  const calls = new Set<Call>();
  let isDialerGone = false;
  // What a dead dialer sent may still be on its way.
  const closeIfIdle = (): void => void (isDialerGone && calls.size === 0 && client.close());

  pipe({
    dialer: new SessionChannel(link.dialer, sockets.dialer, server, () => server.close()),
    listener: new SessionChannel(link.listener, sockets.listener, client, () => {
      isDialerGone = true;
      closeIfIdle();
    }),
  });
  for (const event of ['goaway', 'close']) client.on(event, () => calls.forEach((call) => call.refuse()));
  server.on('stream', (incoming, headers, _, raw: string[] = []) => {
    const decoders = openCall({ path: headers[':path'] ?? '', contentType: headers['content-type'] ?? '' });
    const { isUnary } = decoders;
    const call: Call = new Call({ link, sockets, client, incoming, head: headersOf(raw), isUnary }, () => {
      calls.delete(call);
      closeIfIdle();
    });
    calls.add(call);
    pipe(call.channels, decoders);
  });
}

/** Carries no bytes: only the end of the connection, which partitions must hold back as they do all else. */
class SessionChannel extends Channel {
  readonly isWritable = false;
  readonly isFull = false;

  constructor(
    node: string,
    socket: Socket,
    private readonly session: Http2Session,
    /** Takes no new calls, and closes after the last. */
    readonly end: () => void,
  ) {
    super(node, socket);
  }

  start(): void {
    const { socket, session } = this;
    session.setLocalWindowSize(16 * WINDOW_BYTES);
    // The `close` that follows an error is what the pipes act on.
    session.on('error', () => undefined);
    session.on('goaway', () => this.emit('end'));
    session.on('close', () => this.emit('end'));
    // HTTP/2 has no use for a half-close.
    socket.on('end', () => socket.destroy());
    socket.on('close', () => this.emit('close'));
  }

  setReading(): void {}

  write(): void {}

  close(): void {
    this.session.destroy();
  }
}
