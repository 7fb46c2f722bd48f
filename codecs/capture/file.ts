/** The packets in a pcap or pcapng file, in either byte order. */
import { InputError } from '../../model/errors.ts';
import { Input, take, type Parser } from '../input.ts';

/** Far above any real packet, so that a damaged length is not waited for. */
const LONGEST_BLOCK = 16 * 2 ** 20;

/** The ticks in a second, by the number that a pcap file starts with. */
const PCAP_MAGICS = new Map([
  [0xa1b2c3d4, 1e6],
  [0xa1b23c4d, 1e9],
]);

const BLOCK = { section: 0x0a0d0d0a, interface: 1, simplePacket: 3, packet: 6 } as const;
const BYTE_ORDER_MAGIC = 0x1a2b3c4d;
const OPTION = { timeResolution: 9, timeOffset: 14 } as const;

export interface Packet {
  readonly linkType: number;
  /** Since 1970. Absent where the file has no time for it. */
  readonly microseconds?: number;
  readonly bytes: Buffer;
  /** How long it was before the snap length cut it. */
  readonly length: number;
}

interface Interface {
  readonly linkType: number;
  readonly snapLength: number;
  ticksPerSecond: bigint;
  offsetSeconds: bigint;
}

export class CaptureFile {
  readonly #input = new Input();
  readonly #parser = this.#read();
  readonly #packets: Packet[] = [];
  #isLittleEndian = true;
  #damage: InputError | undefined;
  #hasHeader = false;

  /** Yields the packets that these bytes complete. Those before any damage come out before it is thrown. */
  *write(bytes: Buffer): Generator<Packet> {
    this.#input.push(bytes);
    try {
      this.#parser.next();
    } catch (error) {
      this.#damage = error instanceof InputError ? error : damaged('a block is too short for its content');
    }
    yield* this.#packets.splice(0);
    if (this.#damage) throw this.#damage;
  }

  /** Returns whether the file ended between two packets. */
  end(): boolean {
    if (!this.#hasHeader) throw new InputError('is too short for a pcap or pcapng file');
    return this.#input.cutAll().length === 0;
  }

  *#read(): Parser<never> {
    const start = yield* take(this.#input, 8);
    if (start.readUInt32BE() === BLOCK.section) return yield* this.#readBlocks(start);
    this.#isLittleEndian = PCAP_MAGICS.has(start.readUInt32LE());
    const ticksPerSecond = PCAP_MAGICS.get(this.#uint32(start, 0));
    if (ticksPerSecond !== undefined) return yield* this.#readRecords(ticksPerSecond);
    throw new InputError(
      start.readUInt16BE() === 0x1f8b
        ? 'is compressed with gzip; unpack it, or pipe zcat into --pcap -'
        : 'is no pcap or pcapng file; tcpdump writes one with -w FILE',
    );
  }

  *#readRecords(ticksPerSecond: number): Parser<never> {
    // The upper bits say whether frames end in a checksum, which IP's own length leaves out anyway.
    const linkType = this.#uint32(yield* take(this.#input, 16), 12) & 0xffff;
    this.#hasHeader = true;
    for (;;) {
      this.#input.cut();
      const head = yield* take(this.#input, 16);
      const microseconds = this.#uint32(head, 0) * 1e6 + (this.#uint32(head, 4) * 1e6) / ticksPerSecond;
      const bytes = yield* this.#takeBounded(this.#uint32(head, 8));
      this.#packets.push({ linkType, microseconds, bytes, length: this.#uint32(head, 12) });
    }
  }

  *#readBlocks(firstHead: Buffer): Parser<never> {
    let interfaces: Interface[] = [];
    for (let head = firstHead; ; head = yield* take(this.#input, 8)) {
      const type = this.#uint32(head, 0);
      // A section's length cannot be read before its byte order, which comes after it.
      const order = yield* take(this.#input, type === BLOCK.section ? 4 : 0);
      if (type === BLOCK.section) {
        this.#isLittleEndian = order.readUInt32LE() === BYTE_ORDER_MAGIC;
        interfaces = [];
      }
      const length = this.#uint32(head, 4);
      const body = yield* this.#takeBounded(length - 12 - order.length);
      if (this.#uint32(yield* take(this.#input, 4), 0) !== length) {
        throw damaged('the two lengths of a block differ');
      }
      this.#hasHeader = true;
      this.#input.cut();
      if (type === BLOCK.interface) interfaces.push(this.#interfaceIn(body));
      if (type === BLOCK.packet) this.#packets.push(this.#packetIn(body, interfaces));
      if (type === BLOCK.simplePacket) this.#packets.push(this.#simplePacketIn(body, interfaces));
    }
  }

  #interfaceIn(body: Buffer): Interface {
    const found = {
      linkType: this.#uint16(body, 0),
      snapLength: this.#uint32(body, 4) || Infinity,
      ticksPerSecond: 1_000_000n,
      offsetSeconds: 0n,
    };
    for (let at = 8; at < body.length; at += 4 + Math.ceil(this.#uint16(body, at + 2) / 4) * 4) {
      const code = this.#uint16(body, at);
      if (code === OPTION.timeResolution) {
        const power = body.readUInt8(at + 4);
        found.ticksPerSecond = (power & 0x80 ? 2n : 10n) ** BigInt(power & 0x7f);
      } else if (code === OPTION.timeOffset) {
        found.offsetSeconds = this.#isLittleEndian
          ? body.readBigInt64LE(at + 4)
          : body.readBigInt64BE(at + 4);
      }
    }
    return found;
  }

  #packetIn(body: Buffer, interfaces: readonly Interface[]): Packet {
    const { linkType, ticksPerSecond, offsetSeconds } = interfaces[this.#uint32(body, 0)] ?? noInterface();
    const ticks = (BigInt(this.#uint32(body, 4)) << 32n) + BigInt(this.#uint32(body, 8));
    return {
      linkType,
      microseconds: Number((ticks * 1_000_000n) / ticksPerSecond + offsetSeconds * 1_000_000n),
      bytes: body.subarray(20, 20 + this.#uint32(body, 12)),
      length: this.#uint32(body, 16),
    };
  }

  #simplePacketIn(body: Buffer, interfaces: readonly Interface[]): Packet {
    const { linkType, snapLength } = interfaces[0] ?? noInterface();
    const length = this.#uint32(body, 0);
    return { linkType, bytes: body.subarray(4, 4 + Math.min(length, snapLength)), length };
  }

  #takeBounded(length: number): Parser<Buffer> {
    if (length < 0 || length > LONGEST_BLOCK) throw damaged(`it claims a length of ${length} bytes`);
    return take(this.#input, length);
  }

  #uint16(bytes: Buffer, offset: number): number {
    return this.#isLittleEndian ? bytes.readUInt16LE(offset) : bytes.readUInt16BE(offset);
  }

  #uint32(bytes: Buffer, offset: number): number {
    return this.#isLittleEndian ? bytes.readUInt32LE(offset) : bytes.readUInt32BE(offset);
  }
}

function damaged(cause: string): InputError {
  return new InputError(`is damaged: ${cause}`);
}

function noInterface(): never {
  throw damaged('a packet comes from an interface that was not described');
}
