/** Takes TLS off a peer connection, by showing each side the certificate that the other would have shown. */
import type { Socket } from 'node:net';
import { connect, TLSSocket, type SecureContext } from 'node:tls';
import type { Codec, Side } from '../../codecs/codec.ts';
import { forwardBytes, peek } from './peek.ts';

const HANDSHAKE_RECORD = 0x16;

export type Pair<Each> = Readonly<Record<Side, Each>>;

export interface Opening {
  /** What each side sent in the clear, and has already been passed on. */
  readonly preamble: Pair<Buffer>;
  readonly startsTls: boolean;
}

/** Follows a new connection up to the point where its protocol could start TLS, and sees whether it does. */
export async function readOpening({ dialer, listener }: Pair<Socket>, codec: Codec): Promise<Opening> {
  const firstByte = await peek(dialer, listener);
  const lengths =
    firstByte === undefined || firstByte === HANDSHAKE_RECORD ? undefined : codec.tlsPreamble?.(firstByte);
  const preamble = {
    dialer: await forwardBytes(dialer, listener, lengths?.dialer ?? 0),
    listener: await forwardBytes(listener, dialer, lengths?.listener ?? 0),
  };
  const nextByte = lengths ? await peek(dialer, listener) : firstByte;
  return { preamble, startsTls: nextByte === HANDSHAKE_RECORD };
}

/** Completes both handshakes. The proxy verifies neither side: each side still verifies the other's real certificate. */
export async function terminateTls(
  sockets: Pair<Socket>,
  identities: Pair<SecureContext>,
  { openCall }: Codec,
): Promise<Pair<Socket>> {
  const dialer = new TLSSocket(sockets.dialer, {
    isServer: true,
    secureContext: identities.listener,
    // The listener cannot be asked before we must answer, so we choose what the codec can read.
    ALPNCallback: ({ protocols }) =>
      protocols.find((protocol) => (protocol === 'h2') === Boolean(openCall)) ?? protocols[0],
  });
  await handshake(dialer, 'secure');
  const listener = connect({
    socket: sockets.listener,
    secureContext: identities.dialer,
    rejectUnauthorized: false,
    servername: dialer.servername || undefined,
    ALPNProtocols: dialer.alpnProtocol ? [dialer.alpnProtocol] : undefined,
  });
  await handshake(listener, 'secureConnect');
  return { dialer, listener };
}

function handshake(socket: TLSSocket, done: 'secure' | 'secureConnect'): Promise<void> {
  return new Promise((resolve, reject) => {
    // The error listener stays, since a later error is followed by the `close` that the pipes act on.
    socket.once(done, resolve).on('error', reject);
    for (const event of ['end', 'close']) {
      socket.once(event, () => reject(new Error('closed during the handshake')));
    }
  });
}
