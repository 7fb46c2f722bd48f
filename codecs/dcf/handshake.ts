/** A connection opens with the dialer's magic, the listener's answer, TLS if it is on, and a bare header. */
import type { Side } from '../codec.ts';
import type { Direction } from '../direction.ts';
import { take, type Parser } from '../input.ts';
import { CONNECT } from './commands.ts';
import { HEADER_BYTES, parseHeader } from './packet.ts';

const MAGIC = Buffer.from([0xfe, 0xdc, 0xba, 0x98]);
const ANSWER_BYTES = 8;
const BIG_ENDIAN_OFFSET = 6;
const TLS_HANDSHAKE = 0x16;

export function tlsPreamble(firstByte: number): Record<Side, number> | undefined {
  return firstByte === MAGIC[0] ? { dialer: MAGIC.length, listener: ANSWER_BYTES } : undefined;
}

export function isOpening(bytes: Buffer): boolean {
  return bytes.subarray(0, MAGIC.length).equals(MAGIC);
}

export function* readGreeting(direction: Direction): Parser<void> {
  const { input } = direction;
  // The listener reads only once, so the magic goes on as one piece.
  if (!(yield* take(input, MAGIC.length)).equals(MAGIC)) {
    throw new Error("it does not open with DCF's magic number");
  }
  direction.pass();

  const command = yield* take(input, 1);
  if (command[0] === TLS_HANDSHAKE) throw new Error('it is encrypted with TLS');
  const head = Buffer.concat([command, yield* take(input, HEADER_BYTES - 1)]);
  if (command[0] !== CONNECT || parseHeader(head).size !== HEADER_BYTES) {
    throw new Error('its first frame is no greeting');
  }
  direction.pass();
}

/** All that a listener ever sends: its replies go on connections that it dials itself. */
export function* readAnswer(direction: Direction): Parser<never> {
  const { input } = direction;
  if ((yield* take(input, ANSWER_BYTES))[BIG_ENDIAN_OFFSET] !== 0) {
    throw new Error('the listener asks for big-endian frames');
  }
  direction.pass();
  const [next] = yield* take(input, 1);
  throw new Error(
    next === TLS_HANDSHAKE ? 'it is encrypted with TLS' : 'the listener sends more than its answer',
  );
}
