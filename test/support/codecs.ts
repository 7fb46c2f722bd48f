import fc from 'fast-check';
import type { Decoder, Piece } from '../../codecs/codec.ts';

/** Property tests are seeded, so that a run that fails once fails again. */
export const SEEDED = { seed: 2026, numRuns: 200 };

/** Lengths by which to cut a stream, over and over: from single bytes to more than a socket gives at once. */
export const splittings = fc.array(
  fc.oneof(fc.integer({ min: 1, max: 12 }), fc.integer({ min: 1, max: 70_000 })),
  {
    minLength: 1,
  },
);

/** Gives a decoder a whole stream in parts of these lengths, and then its end. */
export function feed(decoder: Decoder, bytes: Buffer, lengths = [Infinity]) {
  const pieces: Piece[] = [];
  for (let offset = 0, turn = 0; offset < bytes.length; turn++) {
    const part = bytes.subarray(offset, offset + lengths[turn % lengths.length]);
    pieces.push(...decoder.write(part));
    offset += part.length;
  }
  return [...pieces, ...decoder.end()];
}

/** What the receiver is given when there is no fault. */
export function forwarded(pieces: Piece[]) {
  return Buffer.concat(pieces.flatMap((piece) => piece.deliver().forward ?? []));
}

export function messagesIn(pieces: Piece[]) {
  return pieces.flatMap((piece) => (piece.kind === 'message' ? [piece.message] : []));
}

export function warningsIn(pieces: Piece[]) {
  return pieces.flatMap((piece) => (piece.kind !== 'message' && piece.warning ? [piece.warning] : []));
}
