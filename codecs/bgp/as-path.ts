/** AS paths on the wire, where numbers take four bytes or, for an old peer, two (RFC 6793). */
import { pathLength, type AsPath, type PathSegment } from '../../model/bgp.ts';
import { readAll, uints } from './fields.ts';

/** In the order of their codes, which start at 1. */
const SEGMENT_KINDS = ['set', 'sequence', 'confederation-sequence', 'confederation-set'] as const;

const MOST_PER_SEGMENT = 255;

/** Stands in for a number that two bytes cannot hold. */
const AS_TRANS = 23456;

export function inTwoBytes(as: number): number {
  return as > 0xffff ? AS_TRANS : as;
}

export function decodePath(bytes: Buffer, numberBytes: 2 | 4): AsPath {
  return readAll(bytes, (reader) => {
    const code = reader.uint(1);
    const kind = SEGMENT_KINDS[code - 1];
    if (!kind) throw new Error(`an AS path has a segment of the unknown type ${code}`);
    const numbers: number[] = [];
    for (let left = reader.uint(1); left > 0; left--) numbers.push(reader.uint(numberBytes));
    return { kind, numbers };
  });
}

export function encodePath(path: AsPath, numberBytes: 2 | 4): Buffer {
  const parts: Buffer[] = [];
  for (const { kind, numbers } of path) {
    for (let start = 0; start < numbers.length; start += MOST_PER_SEGMENT) {
      const some = numbers.slice(start, start + MOST_PER_SEGMENT);
      parts.push(
        uints(1, SEGMENT_KINDS.indexOf(kind) + 1, some.length),
        uints(numberBytes, ...(numberBytes === 2 ? some.map(inTwoBytes) : some)),
      );
    }
  }
  return Buffer.concat(parts);
}

/** The true path: the hops that old routers added to the two-byte one, and then the four-byte one. */
export function restorePath(twoByte: AsPath, fourByte: AsPath): AsPath {
  let missing = pathLength(twoByte) - pathLength(fourByte);
  if (missing < 0) return twoByte;
  const added: PathSegment[] = [];
  for (const segment of twoByte) {
    if (missing === 0 && pathLength([segment]) > 0) break;
    const kept =
      segment.kind === 'sequence' ? { ...segment, numbers: segment.numbers.slice(0, missing) } : segment;
    added.push(kept);
    missing -= pathLength([kept]);
  }
  return [...added, ...fourByte];
}
