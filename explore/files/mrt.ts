/** Table dumps in the MRT format (RFC 6396, and RFC 8050 for add-path). */
import { decodeAttributes } from '../../codecs/bgp/attributes.ts';
import { Reader } from '../../codecs/bgp/fields.ts';
import { decodeAddress, readPrefix } from '../../codecs/bgp/prefixes.ts';
import { ADDRESS_BITS, originOf, prefixOf, type Family, type Route } from '../../model/bgp.ts';
import { messageOf } from '../../model/errors.ts';

const HEADER_BYTES = 12;
const TYPE = { tableDump: 12, tableDumpV2: 13, messages: 16, timedMessages: 17 };

/** By subtype. The others hold the list of peers, or routes that are not IP unicast. */
const RIB_KINDS = new Map<number, { family: Family; hasPathIds: boolean }>([
  [2, { family: 'ipv4', hasPathIds: false }],
  [4, { family: 'ipv6', hasPathIds: false }],
  [8, { family: 'ipv4', hasPathIds: true }],
  [10, { family: 'ipv6', hasPathIds: true }],
]);

/** A public collector has dozens of routes to each prefix. After these, only one with a new origin tells us more. */
const ROUTES_ALWAYS_KEPT = 8;

/** No text has a zero byte where the type starts. */
export function looksLikeMrt(bytes: Buffer): boolean {
  return bytes.length >= 6 && Object.values(TYPE).includes(bytes.readUInt16BE(4));
}

export function* decodeTableDump(bytes: Buffer): Generator<Route> {
  for (let start = 0; start < bytes.length;) {
    const hasHeader = start + HEADER_BYTES <= bytes.length;
    const end = hasHeader ? start + HEADER_BYTES + bytes.readUInt32BE(start + 8) : Infinity;
    if (end > bytes.length) throw new Error(`the MRT record at byte ${start} is cut short`);
    const [type, subtype] = [bytes.readUInt16BE(start + 4), bytes.readUInt16BE(start + 6)];
    const reader = new Reader(bytes.subarray(start + HEADER_BYTES, end));
    try {
      if (type === TYPE.tableDumpV2) yield* decodeRib(reader, subtype);
      else if (type === TYPE.tableDump) yield decodeOldEntry(reader, subtype === 1 ? 'ipv4' : 'ipv6');
      else throw new Error(`it has the type ${type}, and is not part of a table dump`);
    } catch (error) {
      throw new Error(`the MRT record at byte ${start} cannot be read: ${messageOf(error)}`, {
        cause: error,
      });
    }
    start = end;
  }
}

function decodeRib(reader: Reader, subtype: number): Route[] {
  const kind = RIB_KINDS.get(subtype);
  if (!kind) return [];
  reader.bytes(4); // The sequence number.
  const prefix = readPrefix(reader, kind.family);
  const routes: Route[] = [];
  for (let left = reader.uint(2); left > 0; left--) {
    reader.bytes(kind.hasPathIds ? 10 : 6); // The peer, the time, and any path id.
    const attributes = { ...decodeAttributes(reader.counted(2)), others: undefined };
    const isNews = (): boolean =>
      routes.every((other) => originOf(other.attributes.path) !== originOf(attributes.path));
    if (routes.length < ROUTES_ALWAYS_KEPT || isNews()) routes.push({ prefix, attributes });
  }
  return routes;
}

function decodeOldEntry(reader: Reader, family: Family): Route {
  const addressBytes = ADDRESS_BITS[family] / 8;
  reader.bytes(4); // The view, and the sequence number.
  const address = decodeAddress(reader.bytes(addressBytes), family);
  const length = reader.uint(1);
  if (length > ADDRESS_BITS[family]) throw new Error(`an ${family} prefix has the length ${length}`);
  reader.bytes(7 + addressBytes); // The status, the time, and the peer's address and AS.
  return { prefix: prefixOf(address, length), attributes: decodeAttributes(reader.counted(2), false) };
}
