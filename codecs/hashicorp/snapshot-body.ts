/** The unframed bytes behind an InstallSnapshot. They may be gigabytes, so they pass as they arrive. */
import { verbatim } from '../codec.ts';
import type { Direction } from '../direction.ts';
import { take, type Parser } from '../input.ts';

const GZIP_MAGIC = Buffer.of(0x1f, 0x8b);
const SHORTEST_GZIP = 20;

/** Returns the body's length on the wire. That is `size`, except in rqlite, which sends gzip and states the inflated size. */
export function* passSnapshotBody(direction: Direction, size: bigint): Parser<number> {
  const { input } = direction;
  const start = size >= GZIP_MAGIC.length ? yield* take(input, GZIP_MAGIC.length) : Buffer.alloc(0);
  const length = start.equals(GZIP_MAGIC)
    ? yield* passGzip(direction, size)
    : yield* passPlain(direction, start.length, Number(size));
  direction.emit({ ...verbatim(input.cut()), endsBody: true });
  return length;
}

function* passPlain(direction: Direction, taken: number, size: number): Parser<number> {
  let length = taken;
  while (length < size) {
    direction.pass();
    length += (yield* direction.input.takeSome(size - length)).length;
  }
  return length;
}

/**
 * Gzip ends with its inflated size, and the dialer then falls silent, so the end shows without inflating anything.
 * If a read ends in the same four bytes by chance, the message only counts as delivered early: the rest still passes.
 */
function* passGzip(direction: Direction, size: bigint): Parser<number> {
  const trailer = Buffer.alloc(4);
  trailer.writeUInt32LE(Number(BigInt.asUintN(32, size)));
  let length = GZIP_MAGIC.length;
  for (let tail = Buffer.alloc(0); length < SHORTEST_GZIP || !tail.equals(trailer);) {
    direction.pass();
    const part = yield* direction.input.takeSome(Infinity);
    length += part.length;
    tail = Buffer.concat([tail, part.subarray(-trailer.length)]).subarray(-trailer.length);
  }
  return length;
}
