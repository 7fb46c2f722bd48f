/** The integers that rafthttp puts around protobuf: eight bytes, big-endian. */
import { take } from '../input.ts';
import type { ByteSource, Parser } from '../input.ts';

/** etcd's own limit on a message. */
export const LONGEST_FRAME = 512 * 1024 * 1024;

export function* readUint64(source: ByteSource): Parser<bigint> {
  return (yield* take(source, 8)).readBigUInt64BE();
}

/** Exact for any count that etcd allows, and cheaper than a bigint. */
export function countIn(bytes: Buffer): number {
  return bytes.readUInt32BE(0) * 2 ** 32 + bytes.readUInt32BE(4);
}

export function uint64(value: bigint | number): Buffer {
  const bytes = Buffer.allocUnsafe(8);
  bytes.writeBigUInt64BE(BigInt(value));
  return bytes;
}

export function* readSized(source: ByteSource, limit = LONGEST_FRAME): Parser<Buffer> {
  const prefix = yield* take(source, 8);
  const length = countIn(prefix);
  if (length > limit) throw new Error(`a frame claims ${prefix.readBigUInt64BE()} bytes, more than etcd allows`);
  return yield* take(source, length);
}

export function sized(bytes: Uint8Array): Buffer[] {
  return [uint64(bytes.length), Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length)];
}
