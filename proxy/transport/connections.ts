import type { Socket } from 'node:net';
import type { SecureContext } from 'node:tls';
import type { Codec, ConnectionContext, Decoder, Side } from '../../codecs/codec.ts';
import { tcpCodec } from '../../codecs/tcp/index.ts';
import type { Link } from '../../model/cluster.ts';
import { codeOf, messageOf } from '../../model/errors.ts';
import { SocketChannel, type Channel } from './channel.ts';
import { relayCalls, speaksHttp2 } from './http2/sessions.ts';
import { isOver } from './peek.ts';
import { Pipe, type Connection, type Traffic } from './pipe.ts';
import { readOpening, terminateTls, type Pair } from './tls.ts';

export interface ConnectionOptions {
  readonly codec: Codec;
  /** The certificate and key that a member shows as dialer or listener. Rejects, with the cause, if there are none. */
  readonly identityOf: (node: string, side: Side) => Promise<SecureContext>;
  readonly onWarning: (text: string) => void;
}

/** Turns each pair of sockets into two pipes with the right codec, taking TLS off on the way if it can. */
export class Connections {
  /** The members that have had a connection through the proxy. */
  readonly members = new Set<string>();
  /** Those of them with a connection that was handed to a codec. */
  readonly connected = new Set<string>();
  #count = 0;

  constructor(
    private readonly options: ConnectionOptions,
    private readonly traffic: Traffic,
  ) {}

  async join(link: Link, sockets: Pair<Socket>, context: ConnectionContext): Promise<void> {
    this.members.add(link.dialer).add(link.listener);
    const { codec } = this.options;
    if (codec === tcpCodec) return this.#pipe(link, sockets, tcpCodec, context);
    const { preamble, startsTls } = await readOpening(sockets, codec);
    // The listener hung up before the opening was known, so no codec can be chosen for what comes later.
    if (isOver(sockets.listener)) return close(sockets);
    if (!startsTls) return this.#pipe(link, sockets, codec, context, preamble);
    const identities = await this.#identitiesFor(link, sockets.listener);
    if (!identities) return this.#pipe(link, sockets, tcpCodec, context);
    try {
      await this.#pipe(link, await terminateTls(sockets, identities, codec), codec, context, preamble);
    } catch (error) {
      close(sockets);
      const code = String(codeOf(error));
      if (code.startsWith('ERR_SSL')) {
        this.options.onWarning(`a peer's TLS handshake with the proxy failed (${code})`);
      }
    }
  }

  async #identitiesFor(link: Link, listener: Socket): Promise<Pair<SecureContext> | undefined> {
    try {
      const { identityOf } = this.options;
      return {
        listener: await identityOf(link.listener, 'listener'),
        dialer: await identityOf(link.dialer, 'dialer'),
      };
    } catch (error) {
      const cause = `peer traffic is encrypted, and ${messageOf(error)}: name the keys under "tls" in x-conan, or set "codec: tcp" there to test without reading it`;
      // A member may only be probing for TLS as it starts. A listener without it hangs up in silence.
      listener.once('data', () => this.traffic.unreadable(link.listener, link.dialer, cause));
      return undefined;
    }
  }

  async #pipe(
    link: Link,
    sockets: Pair<Socket>,
    codec: Codec,
    context: ConnectionContext,
    preamble?: Pair<Buffer>,
  ): Promise<void> {
    this.connected.add(link.dialer).add(link.listener);
    const watchers: Connection['watchers'] = new Map();
    if (codec.openCall && (await speaksHttp2(sockets))) {
      return relayCalls(link, sockets, codec.openCall, (channels, call) =>
        this.#connect(channels, call ?? codec.open(), { transport: call?.transport ?? codec, watchers }),
      );
    }
    const decoders = codec.open(context);
    for (const side of ['dialer', 'listener'] as const) {
      // These bytes are already on their way; the codec only needs to know of them.
      for (const piece of preamble?.[side].length ? decoders[side].write(preamble[side]) : []) {
        piece.deliver();
      }
    }
    const dialer = new SocketChannel(link.dialer, sockets.dialer);
    const listener = new SocketChannel(link.listener, sockets.listener);
    this.#connect({ dialer, listener }, decoders, { transport: codec, watchers });
  }

  #connect(
    { dialer, listener }: Pair<Channel>,
    decoders: Pair<Decoder>,
    { transport, watchers }: Omit<Connection, 'id' | 'dialer'>,
  ): void {
    const connection = { id: this.#count++, dialer: dialer.node, transport, watchers };
    new Pipe(connection, dialer, listener, decoders.dialer, this.traffic);
    new Pipe(connection, listener, dialer, decoders.listener, this.traffic);
    dialer.start();
    listener.start();
  }
}

function close(sockets: Pair<Socket>): void {
  for (const socket of Object.values(sockets)) socket.destroy();
}
