/** The integers that rafthttp puts around protobuf: eight bytes, big-endian. */
import { take } from '../input.ts';
import type { ByteSource, Parser } from '../input.ts';

/** etcd's own limit on a message. */
export const LONGEST_FRAME = 512 * 1024 * 1024;

export function* readUint64(source: ByteSource): Parser<bigint> {
  return (yield* take(source, 8)).readBigUInt64BE();
}

export function uint64(value: bigint | number): Buffer {
  const bytes = Buffer.allocUnsafe(8);
  bytes.writeBigUInt64BE(BigInt(value));
  return bytes;
}

export function* readSized(source: ByteSource, limit = LONGEST_FRAME): Parser<Buffer> {
  const length = yield* readUint64(source);
  if (length > limit) throw new Error(`a frame claims ${length} bytes, more than etcd allows`);
  return yield* take(source, Number(length));
}

export function sized(bytes: Uint8Array): Buffer[] {
  return [uint64(bytes.length), Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length)];
}
