/** Path attributes, as UPDATEs and MRT table dumps hold them. */
import { addressBytes } from '../../model/bgp.ts';
import type { Address, AsPath, Attributes, RawAttribute } from '../../model/bgp.ts';
import { decodePath, encodePath, restorePath } from './as-path.ts';
import { counted, readAll, Reader, uints } from './fields.ts';
import { decodeAddress } from './prefixes.ts';

export const ATTRIBUTE = {
  origin: 1,
  path: 2,
  nextHop: 3,
  med: 4,
  localPreference: 5,
  communities: 8,
  reach: 14,
  unreach: 15,
  extendedCommunities: 16,
  fourBytePath: 17,
  largeCommunities: 32,
} as const;

export const OPTIONAL = 0x80;
const TRANSITIVE = 0x40;
const LONG_LENGTH = 0x10;

const ORIGINS = ['igp', 'egp', 'incomplete'] as const;

const READ_TYPES: ReadonlySet<number> = new Set(Object.values(ATTRIBUTE));

export interface WireAttribute extends RawAttribute {
  readonly value: Buffer;
}

export function splitAttributes(bytes: Buffer): WireAttribute[] {
  return readAll(bytes, (reader) => {
    const flags = reader.uint(1);
    const type = reader.uint(1);
    return { flags: flags & ~LONG_LENGTH, type, value: reader.counted(flags & LONG_LENGTH ? 2 : 1) };
  });
}

export function joinAttributes(attributes: readonly RawAttribute[]): Buffer {
  return Buffer.concat(
    attributes
      .toSorted((one, other) => one.type - other.type)
      .flatMap(({ flags, type, value }) =>
        value.length > 0xff
          ? [uints(1, flags | LONG_LENGTH, type), counted(2, value)]
          : [uints(1, flags, type), counted(1, value)],
      ),
  );
}

/** The first of an attribute that is repeated counts (RFC 7606). */
export function valueOf(attributes: readonly WireAttribute[], type: number): Buffer | undefined {
  return attributes.find((attribute) => attribute.type === type)?.value;
}

/** Of a global and a link-local IPv6 address, the global one. */
export function decodeNextHop(bytes: Buffer): Address {
  if (![4, 16, 32].includes(bytes.length)) throw new Error(`a next hop has ${bytes.length} bytes`);
  return decodeAddress(bytes.subarray(0, 16), bytes.length === 4 ? 'ipv4' : 'ipv6');
}

/** Its next hop is that of NEXT_HOP. The multiprotocol attributes are left to the caller. */
export function interpretAttributes(wire: readonly WireAttribute[], hasFourByteAs: boolean): Attributes {
  const read = <Value>(type: number, decode: (value: Buffer) => Value): Value | undefined => {
    const value = valueOf(wire, type);
    return value && decode(value);
  };
  const list = <Item>(type: number, readOne: (reader: Reader) => Item): Item[] | undefined =>
    read(type, (value) => readAll(value, readOne));
  const number = (value: Buffer): number => new Reader(value).uint(4);

  const path = read(ATTRIBUTE.path, (value) => decodePath(value, hasFourByteAs ? 4 : 2)) ?? [];
  const truePath = hasFourByteAs ? undefined : read(ATTRIBUTE.fourBytePath, (value) => decodePath(value, 4));
  const others = wire.filter(({ type }) => !READ_TYPES.has(type));
  return {
    origin: read(ATTRIBUTE.origin, (value) => ORIGINS[new Reader(value).uint(1)]) ?? 'incomplete',
    path: truePath ? restorePath(path, truePath) : path,
    nextHop: read(ATTRIBUTE.nextHop, decodeNextHop),
    med: read(ATTRIBUTE.med, number),
    localPreference: read(ATTRIBUTE.localPreference, number),
    communities: list(ATTRIBUTE.communities, (reader) => [reader.uint(2), reader.uint(2)] as const),
    extendedCommunities: list(ATTRIBUTE.extendedCommunities, (reader) => reader.bytes(8).readBigUInt64BE()),
    largeCommunities: list(
      ATTRIBUTE.largeCommunities,
      (reader) => [reader.uint(4), reader.uint(4), reader.uint(4)] as const,
    ),
    // The values are copied, so that a route that is kept does not keep the whole buffer that it came in.
    others:
      others.length > 0 ? others.map((each) => ({ ...each, value: Uint8Array.from(each.value) })) : undefined,
  };
}

/**
 * The attributes of one entry of an MRT table dump. There MP_REACH_NLRI should hold the next hop alone
 * (RFC 6396, 4.3.4), though some collectors write all of it. Only the old TABLE_DUMP has two-byte AS numbers.
 */
export function decodeAttributes(bytes: Buffer, hasFourByteAs = true): Attributes {
  const wire = splitAttributes(bytes);
  const attributes = interpretAttributes(wire, hasFourByteAs);
  const reach = valueOf(wire, ATTRIBUTE.reach);
  if (!reach) return attributes;
  const isShort = reach[0] === reach.length - 1;
  return { ...attributes, nextHop: decodeNextHop(new Reader(reach.subarray(isShort ? 0 : 3)).counted(1)) };
}

export function nextHopAttribute(nextHop: Address): RawAttribute {
  return { flags: TRANSITIVE, type: ATTRIBUTE.nextHop, value: addressBytes(nextHop) };
}

export function attributesWithoutNextHop(attributes: Attributes, hasFourByteAs: boolean): RawAttribute[] {
  const { origin, path, med, localPreference, others = [] } = attributes;
  const { communities = [], extendedCommunities = [], largeCommunities = [] } = attributes;
  const wire: RawAttribute[] = [
    { flags: TRANSITIVE, type: ATTRIBUTE.origin, value: uints(1, ORIGINS.indexOf(origin)) },
    { flags: TRANSITIVE, type: ATTRIBUTE.path, value: encodePath(path, hasFourByteAs ? 4 : 2) },
    ...others,
  ];
  if (med !== undefined) wire.push({ flags: OPTIONAL, type: ATTRIBUTE.med, value: uints(4, med) });
  if (localPreference !== undefined) {
    wire.push({ flags: TRANSITIVE, type: ATTRIBUTE.localPreference, value: uints(4, localPreference) });
  }
  const addList = <Item>(type: number, items: readonly Item[], encode: (item: Item) => Buffer): void => {
    if (items.length === 0) return;
    wire.push({ flags: OPTIONAL | TRANSITIVE, type, value: Buffer.concat(items.map(encode)) });
  };
  addList(ATTRIBUTE.communities, communities, (community) => uints(2, ...community));
  addList(ATTRIBUTE.extendedCommunities, extendedCommunities, (bits) =>
    uints(4, Number(bits >> 32n), Number(BigInt.asUintN(32, bits))),
  );
  addList(ATTRIBUTE.largeCommunities, largeCommunities, (community) => uints(4, ...community));
  if (!hasFourByteAs && needsFourBytes(path)) {
    const outside = path.filter(({ kind }) => !kind.startsWith('confederation'));
    addList(ATTRIBUTE.fourBytePath, [outside], (whole) => encodePath(whole, 4));
  }
  return wire;
}

function needsFourBytes(path: AsPath): boolean {
  return path.some(({ numbers }) => numbers.some((as) => as > 0xffff));
}
