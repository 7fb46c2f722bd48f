/** Addresses, prefixes and their families on the wire. */
import { ADDRESS_BITS, addressBytes, FAMILIES, prefixOf } from '../../model/bgp.ts';
import type { Address, Destination, Family, Prefix } from '../../model/bgp.ts';
import { readAll, uints, type Reader } from './fields.ts';

export const FAMILY_CODES: Readonly<Record<Family, number>> = { ipv4: 1, ipv6: 2 };

export const UNICAST = 1;

/** Nothing for what is not IP unicast, such as VPN routes and flow rules. */
export function familyOf(afi: number, safi: number): Family | undefined {
  return safi === UNICAST ? FAMILIES.find((family) => FAMILY_CODES[family] === afi) : undefined;
}

export function encodeFamily(family: Family): Buffer {
  return Buffer.of(0, FAMILY_CODES[family], UNICAST);
}

/** The address that starts with these bytes. */
export function decodeAddress(bytes: Buffer, family: Family): Address {
  return { family, address: BigInt(`0x${bytes.toString('hex').padEnd(ADDRESS_BITS[family] / 4, '0')}`) };
}

/** A length in bits, and as many bytes as those need. The bits that fill the last byte mean nothing. */
export function readPrefix(reader: Reader, family: Family): Prefix {
  const length = reader.uint(1);
  if (length > ADDRESS_BITS[family]) throw new Error(`an ${family} prefix has the length ${length}`);
  return prefixOf(decodeAddress(reader.bytes(Math.ceil(length / 8)), family), length);
}

function encodePrefix(prefix: Prefix): Buffer {
  const significant = addressBytes(prefix).subarray(0, Math.ceil(prefix.length / 8));
  return Buffer.concat([uints(1, prefix.length), significant]);
}

export function decodeDestinations(bytes: Buffer, family: Family, hasPathIds: boolean): Destination[] {
  return readAll(bytes, (reader) =>
    hasPathIds
      ? { pathId: reader.uint(4), prefix: readPrefix(reader, family) }
      : { prefix: readPrefix(reader, family) },
  );
}

export function encodeDestination({ prefix, pathId = 0 }: Destination, hasPathIds: boolean): Buffer {
  return hasPathIds ? Buffer.concat([uints(4, pathId), encodePrefix(prefix)]) : encodePrefix(prefix);
}
