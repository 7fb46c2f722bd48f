/** The TCP segment in a captured packet. Checksums are not looked at: a sender's are made after the capture. */
import ipaddr from 'ipaddr.js';
import type { Packet } from './file.ts';

export interface Endpoint {
  readonly address: string;
  readonly port: number;
}

export interface Segment {
  readonly from: Endpoint;
  readonly to: Endpoint;
  readonly sequence: number;
  readonly acknowledged?: number;
  readonly isSyn: boolean;
  readonly isFin: boolean;
  readonly isReset: boolean;
  readonly payload: Buffer;
  /** How much of the payload the snap length cut off. */
  readonly cutBytes: number;
}

/** Why a packet that may hold TCP cannot be read. */
export type Obstacle = 'link-type' | 'fragment' | 'headers';

const ETHER_TYPES_OF_IP = [0x0800, 0x86dd];
const ETHER_TYPES_OF_VLANS = [0x8100, 0x88a8, 0x9100];

/** By link type: how long its header is, and where in it the EtherType stands if it has one. */
const LINKS = new Map<number, { readonly length: number; readonly typeAt?: number }>([
  [0, { length: 4 }], // BSD and macOS loopback
  [1, { length: 14, typeAt: 12 }], // Ethernet
  [12, { length: 0 }], // Raw IP, by the number that old programs wrote
  [101, { length: 0 }], // Raw IP
  [108, { length: 4 }], // OpenBSD loopback
  [113, { length: 16, typeAt: 14 }], // Linux cooked, version 1
  [228, { length: 0 }], // Raw IPv4
  [229, { length: 0 }], // Raw IPv6
  [276, { length: 20, typeAt: 0 }], // Linux cooked, version 2
]);

const PROTOCOL = { tcp: 6, fragment: 44, authentication: 51 } as const;
/** Hop-by-hop options, routing, authentication and destination options. */
const IPV6_EXTENSIONS = [0, 43, PROTOCOL.authentication, 60];

const FLAG = { fin: 1, syn: 2, reset: 4, ack: 16 } as const;
const SHORTEST_HEADER = 20;

interface Datagram {
  readonly from: Buffer;
  readonly to: Buffer;
  /** Where TCP's header starts and its payload ends, counted from IP's header. */
  readonly start: number;
  readonly end: number;
}

/** Gives nothing for a packet of another protocol. */
export function segmentOf({ linkType, bytes, length }: Packet): Segment | Obstacle | undefined {
  const link = LINKS.get(linkType);
  if (!link) return 'link-type';
  try {
    let offset = link.length;
    if (link.typeAt !== undefined) {
      let type = bytes.readUInt16BE(link.typeAt);
      for (; ETHER_TYPES_OF_VLANS.includes(type); offset += 4) type = bytes.readUInt16BE(offset + 2);
      if (!ETHER_TYPES_OF_IP.includes(type)) return undefined;
    }
    const ip = bytes.subarray(offset);
    const read = { 4: readIpv4, 6: readIpv6 }[ip.readUInt8() >> 4];
    const datagram = read?.(ip, length - offset);
    return typeof datagram === 'object' ? readTcp(ip, datagram) : datagram;
  } catch (error) {
    if (error instanceof RangeError) return 'headers';
    throw error;
  }
}

/** A length of 0 marks a packet that the network card is still to cut into segments. */
function readIpv4(ip: Buffer, lengthOnWire: number): Datagram | Obstacle | undefined {
  if (ip.readUInt8(9) !== PROTOCOL.tcp) return undefined;
  if ((ip.readUInt16BE(6) & 0x3fff) !== 0) return 'fragment';
  const start = (ip.readUInt8() & 0x0f) * 4;
  if (start < SHORTEST_HEADER) return 'headers';
  return {
    from: ip.subarray(12, 16),
    to: ip.subarray(16, 20),
    start,
    end: ip.readUInt16BE(2) || lengthOnWire,
  };
}

function readIpv6(ip: Buffer, lengthOnWire: number): Datagram | Obstacle | undefined {
  let [protocol, start] = [ip.readUInt8(6), 40];
  while (IPV6_EXTENSIONS.includes(protocol)) {
    const units = ip.readUInt8(start + 1);
    const length = protocol === PROTOCOL.authentication ? (units + 2) * 4 : (units + 1) * 8;
    [protocol, start] = [ip.readUInt8(start), start + length];
  }
  if (protocol === PROTOCOL.fragment && ip.readUInt8(start) === PROTOCOL.tcp) return 'fragment';
  if (protocol !== PROTOCOL.tcp) return undefined;
  const length = ip.readUInt16BE(4);
  return {
    from: ip.subarray(8, 24),
    to: ip.subarray(24, 40),
    start,
    end: length ? 40 + length : lengthOnWire,
  };
}

function readTcp(ip: Buffer, { from, to, start, end }: Datagram): Segment | Obstacle {
  const headerLength = (ip.readUInt8(start + 12) >> 4) * 4;
  if (headerLength < SHORTEST_HEADER || start + headerLength > end) return 'headers';
  const flags = ip.readUInt8(start + 13);
  // IP's length, not the packet's, since Ethernet pads short frames.
  const payload = ip.subarray(start + headerLength, end);
  return {
    from: { address: addressOf(from), port: ip.readUInt16BE(start) },
    to: { address: addressOf(to), port: ip.readUInt16BE(start + 2) },
    sequence: ip.readUInt32BE(start + 4),
    acknowledged: flags & FLAG.ack ? ip.readUInt32BE(start + 8) : undefined,
    isSyn: (flags & FLAG.syn) !== 0,
    isFin: (flags & FLAG.fin) !== 0,
    isReset: (flags & FLAG.reset) !== 0,
    payload,
    cutBytes: end - start - headerLength - payload.length,
  };
}

function addressOf(bytes: Buffer): string {
  return bytes.length === 4 ? bytes.join('.') : ipaddr.fromByteArray([...bytes]).toString();
}

export function formatEndpoint({ address, port }: Endpoint): string {
  return `${address.includes(':') ? `[${address}]` : address}:${port}`;
}
