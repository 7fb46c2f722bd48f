/** Writes packet captures, with the mishaps that a real network shows only by chance. */
import ipaddr from 'ipaddr.js';

export const [FIN, SYN, RESET, ACK] = [1, 2, 4, 16];

const hex = (text: string) => Buffer.from(text.replaceAll(' ', ''), 'hex');
const number = (value: number, width: number) => hex(value.toString(16).padStart(2 * width, '0'));
const joined = (...parts) =>
  Buffer.concat(parts.map((part) => (typeof part === 'string' ? hex(part) : part)));
const MACS = '020000000001 020000000002';

/** Each link type's number, and its header for an EtherType. */
export const LINKS = {
  ethernet: [1, (type) => joined(MACS, type)],
  'two VLAN tags': [1, (type) => joined(MACS, '88a8 0007 8100 0009', type)],
  'Linux cooked 1': [113, (type) => joined('0000 0001 0006 0200000000010000', type)],
  'Linux cooked 2': [276, (type) => joined(type, '0000 00000002 0001 00 06 0200000000010000')],
  loopback: [0, (type) => hex(type === '0800' ? '02000000' : '1e000000')],
  'OpenBSD loopback': [108, (type) => hex(type === '0800' ? '00000002' : '00000018')],
  raw: [101, () => hex('')],
};

/** The two ends of a connection, which number their segments as TCP does. */
export class Conversation {
  readonly #next;

  constructor(
    readonly ends = { dialer: ['10.0.0.1', 40_000], listener: ['10.0.0.2', 2380] },
    firstNumbers = { dialer: 1000, listener: 5000 },
  ) {
    this.#next = { ...firstNumbers };
  }

  send(side, payload = Buffer.alloc(0), flags = ACK) {
    const other = side === 'dialer' ? 'listener' : 'dialer';
    const [sequence, acknowledged] = [this.#next[side], this.#next[other]];
    this.#next[side] = (sequence + payload.length + (flags & (SYN | FIN) ? 1 : 0)) >>> 0;
    return { from: this.ends[side], to: this.ends[other], sequence, acknowledged, flags, payload };
  }

  open() {
    return [
      this.send('dialer', undefined, SYN),
      this.send('listener', undefined, SYN | ACK),
      this.send('dialer'),
    ];
  }

  /** In parts of these lengths, over and over. */
  stream(side, bytes: Buffer, lengths = [1400]) {
    const segments = [];
    for (let offset = 0; offset < bytes.length; offset += segments.at(-1).payload.length) {
      segments.push(
        this.send(side, bytes.subarray(offset, offset + lengths[segments.length % lengths.length])),
      );
    }
    return segments;
  }

  close() {
    return [
      ...['dialer', 'listener'].map((side) => this.send(side, undefined, FIN | ACK)),
      this.send('dialer'),
    ];
  }
}

function frameOf({ from, to, sequence, acknowledged, flags, payload, fragmentBits = '4000' }, link) {
  const numbers = [number(from[1], 2), number(to[1], 2), number(sequence, 4), number(acknowledged, 4)];
  const tcp = joined(...numbers, '60', number(flags, 1), 'ffff 0000 0000 01010101', payload);
  const addresses = [from, to].map(([address]) => Buffer.from(ipaddr.parse(address).toByteArray()));
  // A length that does not fit is 0, as in what Linux hands to a card that cuts segments itself.
  const length = (bytes) => number(bytes > 0xffff ? 0 : bytes, 2);
  const [type, header] = from[0].includes(':')
    ? ['86dd', joined('60000000', length(8 + tcp.length), '3c40', ...addresses, '0600 0104 00000000')]
    : [
        '0800',
        joined('4600', length(24 + tcp.length), '0000', fragmentBits, '4006 0000', ...addresses, '01010101'),
      ];
  const padding = link === LINKS.ethernet && tcp.length < 40 ? 'eeeeeeeeeeee' : '';
  return joined(link[1](type), header, tcp, padding);
}

/** A big-endian pcap file with a segment every millisecond. */
export function pcapOf(segments, { link = LINKS.ethernet, snapLength = 262_144 } = {}) {
  const records = segments.flatMap((segment, ms) => {
    const frame = frameOf(segment, link);
    const kept = frame.subarray(0, snapLength);
    const head = [1_700_000_000 + Math.floor(ms / 1000), (ms % 1000) * 1000, kept.length, frame.length];
    return [...head.map((value) => number(value, 4)), kept];
  });
  const header = joined('a1b2c3d4 0002 0004 00000000 00000000', number(snapLength, 4), number(link[0], 4));
  return Buffer.concat([header, ...records]);
}
