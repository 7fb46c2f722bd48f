/** A compressed body is an LZ4 frame or some zstd frames. Neither may grow beyond the longest packet. */
import lz4 from 'lz4js';
import { ZSTDDecoder } from 'zstddec';
import { FLAGS, LONGEST_PACKET, type Packet } from './packet.ts';

const LZ4_MAGIC = 0x184d2204;
const ZSTD_MAGIC = 0xfd2fb528;

/** DCF always asks for version 1, linked blocks of at most 256 KiB, and no checksums or content size. */
const LZ4_OPTIONS_MASK = 0b1101_1101;
const LZ4_OPTIONS = 0b0100_0000;
const LZ4_HEADER_BYTES = 7;
const LZ4_LONGEST_BLOCK = 256 * 1024;
const LZ4_STORED = 0x8000_0000;

const zstd = new ZSTDDecoder();
let lz4Output: Buffer | undefined;

/** Node 20 has no zstd, so the reference decoder is loaded as WebAssembly. */
export async function loadDecompressors(): Promise<void> {
  await zstd.init();
}

export function isCompressed({ flags, body }: Packet): boolean {
  return (flags & FLAGS.compressed) !== 0 && body.length > 0;
}

export function decompress(body: Buffer): Buffer {
  const magic = body.length > LZ4_HEADER_BYTES ? body.readUInt32LE() : undefined;
  const plain = magic === LZ4_MAGIC ? fromLz4(body) : magic === ZSTD_MAGIC ? fromZstd(body) : undefined;
  if (!plain) throw new Error('a compressed body is neither valid lz4 nor valid zstd, or is too long');
  return plain;
}

function fromZstd(body: Buffer): Buffer | undefined {
  // The decoder returns nothing for any error, and DCF compresses no empty body.
  const plain = zstd.decode(body, LONGEST_PACKET);
  return plain.length > 0 ? Buffer.from(plain.buffer, plain.byteOffset, plain.length) : undefined;
}

/** The library's own walk over a frame trusts each block's length, so the blocks are found here. */
function fromLz4(body: Buffer): Buffer | undefined {
  if ((body.readUInt8(4) & LZ4_OPTIONS_MASK) !== LZ4_OPTIONS) return undefined;
  const output = (lz4Output ??= Buffer.alloc(LONGEST_PACKET + LZ4_LONGEST_BLOCK));
  let length = 0;
  for (let offset = LZ4_HEADER_BYTES; offset + 4 <= body.length && length <= LONGEST_PACKET;) {
    const word = body.readUInt32LE(offset);
    offset += 4;
    if (word === 0) return offset === body.length ? Buffer.from(output.subarray(0, length)) : undefined;
    const block = body.subarray(offset, (offset += word & ~LZ4_STORED));
    if (block.length > LZ4_LONGEST_BLOCK) return undefined;
    length =
      word >= LZ4_STORED
        ? length + block.copy(output, length)
        : lz4.decompressBlock(block, output, 0, block.length, length);
  }
  return undefined;
}
