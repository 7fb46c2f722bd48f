/** BGP's vocabulary: prefixes, and the routes that lead to them. */
import ipaddr from 'ipaddr.js';

export const FAMILIES = ['ipv4', 'ipv6'] as const;

export type Family = (typeof FAMILIES)[number];

export const ADDRESS_BITS: Readonly<Record<Family, number>> = { ipv4: 32, ipv6: 128 };

export interface Address {
  readonly family: Family;
  readonly address: bigint;
}

/** The address's bits after the first `length` are zero. */
export interface Prefix extends Address {
  readonly length: number;
}

export interface PathSegment {
  readonly kind: 'set' | 'sequence' | 'confederation-sequence' | 'confederation-set';
  readonly numbers: readonly number[];
}

/** The nearest AS comes first, and the origin last. */
export type AsPath = readonly PathSegment[];

export type Community = readonly [as: number, value: number];

export type LargeCommunity = readonly [as: number, first: number, second: number];

/** A path attribute that we carry without reading it. */
export interface RawAttribute {
  readonly flags: number;
  readonly type: number;
  readonly value: Uint8Array;
}

export interface Attributes {
  readonly origin: 'igp' | 'egp' | 'incomplete';
  readonly path: AsPath;
  /** An UPDATE needs one, but a table dump may leave it out. */
  readonly nextHop?: Address;
  readonly med?: number;
  readonly localPreference?: number;
  readonly communities?: readonly Community[];
  /** Each as its eight bytes. */
  readonly extendedCommunities?: readonly bigint[];
  readonly largeCommunities?: readonly LargeCommunity[];
  readonly others?: readonly RawAttribute[];
}

/** What a peer announces or withdraws. With add-path it may have several routes to one prefix. */
export interface Destination {
  readonly prefix: Prefix;
  readonly pathId?: number;
}

export interface Route extends Destination {
  readonly attributes: Attributes;
}

/** Takes dotted IPv4 in four parts, or IPv6 without a zone. */
export function parseAddress(text: string): Address | undefined {
  const isIpv4 = !text.includes(':') && ipaddr.IPv4.isValidFourPartDecimal(text);
  if (!isIpv4 && (!ipaddr.IPv6.isValid(text) || text.includes('%'))) return undefined;
  // The library would read `::10.0.0.1` as `::ffff:10.0.0.1`.
  const bytes = ipaddr.parse(text.replace(/^::(?=\d+\.)/, '::0:')).toByteArray();
  return {
    family: isIpv4 ? 'ipv4' : 'ipv6',
    address: bytes.reduce((address, byte) => (address << 8n) | BigInt(byte), 0n),
  };
}

export function addressBytes({ family, address }: Address): Buffer {
  return Buffer.from(address.toString(16).padStart(ADDRESS_BITS[family] / 4, '0'), 'hex');
}

export function formatAddress(address: Address): string {
  return ipaddr.fromByteArray([...addressBytes(address)]).toString();
}

/** The prefix of this length that holds the address. */
export function prefixOf({ family, address }: Address, length: number): Prefix {
  const hostBits = BigInt(ADDRESS_BITS[family] - length);
  return { family, address: (address >> hostBits) << hostBits, length };
}

/** Nothing, unless the text is `ADDRESS/LENGTH` with no bit set after the length. */
export function parsePrefix(text: string): Prefix | undefined {
  const [, addressText = '', length] = /^(.+)\/(\d{1,3})$/.exec(text) ?? [];
  const address = parseAddress(addressText);
  if (!address || Number(length) > ADDRESS_BITS[address.family]) return undefined;
  const prefix = prefixOf(address, Number(length));
  return prefix.address === address.address ? prefix : undefined;
}

export function formatPrefix(prefix: Prefix): string {
  return `${formatAddress(prefix)}/${prefix.length}`;
}

/** Whether `inner` is `outer` or lies inside it. */
export function covers(outer: Prefix, inner: Prefix): boolean {
  return (
    outer.family === inner.family &&
    outer.length <= inner.length &&
    prefixOf(inner, outer.length).address === outer.address
  );
}

/** The usual path: one sequence, or none for a route from within the AS. */
export function pathOf(numbers: readonly number[]): AsPath {
  return numbers.length === 0 ? [] : [{ kind: 'sequence', numbers }];
}

/** The AS that first announced the route. An empty path has none, nor has one that ends in a set. */
export function originOf(path: AsPath): number | undefined {
  const last = path.at(-1);
  return last?.kind === 'sequence' ? last.numbers.at(-1) : undefined;
}

/** As route selection counts it: a set is one hop, and the hops within a confederation are none. */
export function pathLength(path: AsPath): number {
  return path.reduce(
    (sum, { kind, numbers }) => sum + (kind === 'sequence' ? numbers.length : Number(kind === 'set')),
    0,
  );
}

/** As routers print it: `3491 17557 {64500 64501}`. */
export function formatPath(path: AsPath): string {
  return path
    .map(({ kind, numbers }) => {
      const members = kind.endsWith('set') ? `{${numbers.join(' ')}}` : numbers.join(' ');
      return kind.startsWith('confederation') ? `(${members})` : members;
    })
    .join(' ');
}
