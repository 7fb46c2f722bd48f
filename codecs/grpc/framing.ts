/** The body of a call: messages, each behind a byte that says whether it is compressed, and its length. */
import { unzipSync } from 'node:zlib';
import type { Message } from '../../model/message.ts';
import { frameOf, type Frame, type Rewrite } from '../codec.ts';
import type { Direction } from '../direction.ts';
import { take, takeNumber, type Parser } from '../input.ts';

const PREFIX_BYTES = 5;
const LONGEST_MESSAGE = 512 * 1024 * 1024;

/** One of Raft's messages in one of gRPC's. */
export interface Part {
  readonly message: Message;
  /** Changes what its payload will `encode`. */
  readonly rewrite?: (rewrite: Rewrite) => void;
  /** Set where a reply that does not say "no" may still refuse, by its higher term alone. */
  readonly mayRefuseByTerm?: boolean;
}

export interface Payload {
  readonly parts: readonly Part[];
  readonly encode: () => Uint8Array;
}

/** One message of gRPC's, as it came. */
export interface Wrapped {
  readonly size: number;
  /** Throws if it is compressed with neither gzip nor deflate. */
  unwrap(): Buffer;
}

export function* readMessages(
  direction: Direction,
  isUnary: boolean,
  read: (wrapped: Wrapped) => Payload,
): Parser<never> {
  const { input } = direction;
  for (;;) {
    const compressed = yield* takeNumber(input, 1);
    if (direction.diverged) throw new Error('a call that its .proto file calls unary has a second request');
    const size = yield* takeNumber(input, 4);
    if (compressed > 1 || size > LONGEST_MESSAGE) throw new Error("a call's body is not in gRPC's frames");
    const bytes = yield* take(input, size);
    const payload = read({ size, unwrap: () => (compressed ? inflated(bytes) : bytes) });
    for (const frame of framesOf(payload, input.cut(), isUnary)) direction.emit(frame);
    // Anything more would be sent as a call of its own.
    direction.diverged = isUnary;
  }
}

function inflated(bytes: Buffer): Buffer {
  try {
    return unzipSync(bytes, { maxOutputLength: LONGEST_MESSAGE });
  } catch {
    throw new Error('a message is compressed with neither gzip nor deflate');
  }
}

/** A batch stays whole: it leaves with the last of its parts, and to drop one is to end the call. */
function framesOf(payload: Payload, raw: readonly Buffer[], isUnary: boolean): Frame[] {
  const { parts } = payload;
  let waiting = parts.length;
  let isRewritten = false;
  return parts.map((part, place) => ({
    ...frameOf(part.message, place === parts.length - 1 ? raw : []),
    isRepeatable: isUnary && parts.length === 1,
    deliver(rewrite) {
      if (rewrite) part.rewrite?.(rewrite);
      isRewritten ||= rewrite !== undefined;
      if (--waiting > 0) return {};
      return { forward: isRewritten ? [wrap(payload.encode())] : raw };
    },
  }));
}

/** Any message may go uncompressed, whatever its call has agreed. */
function wrap(encoded: Uint8Array): Buffer {
  const prefix = Buffer.alloc(PREFIX_BYTES);
  prefix.writeUInt32BE(encoded.length, 1);
  return Buffer.concat([prefix, encoded]);
}
