/** DCF's frames, called packets here because a message may take several, and a batch holds many. Little-endian. */
import { take, type ByteSource, type Parser } from '../input.ts';

export const HEADER_BYTES = 56;

/** The largest `MEC_FRAGMENT_SIZE`, and the room that DCF adds to it for headers. */
export const LONGEST_PACKET = (10 * 1024 + 3) * 1024;

const OFFSETS = {
  command: 0,
  flags: 1,
  /** The number of packets in a batch. */
  count: 2,
  source: 4,
  destination: 8,
  /** The consensus group. */
  stream: 12,
  /** With the header. */
  size: 16,
  serial: 20,
  fragment: 24,
  version: 28,
};

export const FLAGS = { moreData: 0x01, lastFragment: 0x02, compressed: 0x08, lowPriority: 0x10, batch: 0x20 };

export type Header = Readonly<Record<Exclude<keyof typeof OFFSETS, 'version'>, number>>;

export interface Packet extends Header {
  readonly head: Buffer;
  /** As it was sent, so perhaps compressed. */
  readonly body: Buffer;
}

export function parseHeader(head: Buffer): Header {
  const size = head.readUInt32LE(OFFSETS.size);
  if (size < HEADER_BYTES || size > LONGEST_PACKET) {
    throw new Error('a frame claims a size that DCF does not allow');
  }
  if (head.readUInt32LE(OFFSETS.version) !== 0) throw new Error('a frame has an unknown version');
  return {
    command: head.readUInt8(OFFSETS.command),
    flags: head.readUInt8(OFFSETS.flags),
    count: head.readUInt16LE(OFFSETS.count),
    source: head.readUInt32LE(OFFSETS.source),
    destination: head.readUInt32LE(OFFSETS.destination),
    stream: head.readUInt32LE(OFFSETS.stream),
    size,
    serial: head.readUInt32LE(OFFSETS.serial),
    fragment: head.readUInt32LE(OFFSETS.fragment),
  };
}

export function* readPacket(source: ByteSource): Parser<Packet> {
  const head = yield* take(source, HEADER_BYTES);
  const header = parseHeader(head);
  return { head, body: yield* take(source, header.size - HEADER_BYTES), ...header };
}

/** The packets in a batch, or else the packet itself. Each is valid on a connection by itself. */
export function unbatch(packet: Packet): Packet[] {
  if (!(packet.flags & FLAGS.batch)) return [packet];
  const packets: Packet[] = [];
  let rest = packet.body;
  while (rest.length >= HEADER_BYTES && packets.length < packet.count) {
    const head = rest.subarray(0, HEADER_BYTES);
    const header = parseHeader(head);
    if (header.size > rest.length || header.flags & FLAGS.batch) break;
    packets.push({ head, body: rest.subarray(HEADER_BYTES, header.size), ...header });
    rest = rest.subarray(header.size);
  }
  if (rest.length > 0 || packets.length !== packet.count || packets.length < 2) {
    throw new Error('a batch does not hold the frames that it announces');
  }
  return packets;
}

export function bytesOf(packets: readonly Packet[]): Buffer[] {
  const bytes: Buffer[] = [];
  for (const { head, body } of packets) bytes.push(head, body);
  return bytes;
}

/** The packet with another body, which is not compressed: a receiver takes that whatever its own setting. */
export function withPlainBody(packet: Packet, body: Buffer): Packet {
  const flags = packet.flags & ~FLAGS.compressed;
  const size = HEADER_BYTES + body.length;
  const head = Buffer.from(packet.head);
  head.writeUInt8(flags, OFFSETS.flags);
  head.writeUInt32LE(size, OFFSETS.size);
  return { ...packet, flags, size, head, body };
}
