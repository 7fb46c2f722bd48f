/** The integers that rafthttp puts around protobuf: eight bytes, big-endian. */
import { take, takeNumber, type ByteSource, type Parser } from '../input.ts';

/** etcd's own limit on a message. */
export const LONGEST_FRAME = 512 * 1024 * 1024;

export function uint64(value: bigint | number): Buffer {
  const bytes = Buffer.allocUnsafe(8);
  bytes.writeBigUInt64BE(BigInt(value));
  return bytes;
}

export function* readSized(source: ByteSource, limit = LONGEST_FRAME): Parser<Buffer> {
  const length = source.takeReadyNumber(8) ?? (yield* takeNumber(source, 8));
  if (length > limit) throw new Error(`a frame claims ${length} bytes, more than etcd allows`);
  return source.takeReady(length) ?? (yield* take(source, length));
}

export function sized(bytes: Uint8Array): Buffer[] {
  return [uint64(bytes.length), Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length)];
}
