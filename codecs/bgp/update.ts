/** The UPDATE message, for IPv4 and IPv6 unicast. */
import assert from 'node:assert/strict';
import { addressBytes, FAMILIES } from '../../model/bgp.ts';
import type { Attributes, Destination, Family, RawAttribute, Route } from '../../model/bgp.ts';
import {
  ATTRIBUTE,
  attributesWithoutNextHop,
  decodeNextHop,
  interpretAttributes,
  joinAttributes,
  nextHopAttribute,
  OPTIONAL,
  splitAttributes,
  valueOf,
} from './attributes.ts';
import { counted, Reader } from './fields.ts';
import { encodeMessage } from './framing.ts';
import { USUAL_DIALECT, type Dialect } from './open.ts';
import { decodeDestinations, encodeDestination, encodeFamily, familyOf } from './prefixes.ts';

const NOTHING = Buffer.alloc(0);

export interface Update {
  readonly withdrawn: readonly Destination[];
  /** Those of one family share one `attributes` object. */
  readonly announced: readonly Route[];
  /** Set on the empty UPDATE that follows a peer's first table. */
  readonly endOfTable?: Family;
}

/** Routes of other families than IP unicast are left out. */
export function decodeUpdate(body: Buffer, dialect: Dialect = USUAL_DIALECT): Update {
  const reader = new Reader(body);
  const destinations = (bytes: Buffer, family: Family): Destination[] =>
    decodeDestinations(bytes, family, dialect.pathIds.includes(family));
  let withdrawn = destinations(reader.counted(2), 'ipv4');
  const wire = splitAttributes(reader.counted(2));
  const attributes = interpretAttributes(wire, dialect.hasFourByteAs);
  let announced = destinations(reader.rest(), 'ipv4').map((each) => ({ ...each, attributes }));

  const reach = multiprotocol(valueOf(wire, ATTRIBUTE.reach));
  if (reach) {
    const own = { ...attributes, nextHop: decodeNextHop(reach.reader.counted(1)) };
    const afterReservedByte = reach.reader.rest().subarray(1);
    const more = destinations(afterReservedByte, reach.family);
    announced = announced.concat(more.map((each) => ({ ...each, attributes: own })));
  }
  const unreach = multiprotocol(valueOf(wire, ATTRIBUTE.unreach));
  if (unreach) withdrawn = withdrawn.concat(destinations(unreach.reader.rest(), unreach.family));

  const isEmpty = withdrawn.length + announced.length === 0 && wire.length === (unreach ? 1 : 0);
  return { withdrawn, announced, endOfTable: isEmpty ? (unreach?.family ?? 'ipv4') : undefined };
}

function multiprotocol(value: Buffer | undefined): { family: Family; reader: Reader } | undefined {
  if (!value) return undefined;
  const reader = new Reader(value);
  const family = familyOf(reader.uint(2), reader.uint(1));
  return family && { family, reader };
}

/** UPDATEs for the routes, in their order. Neighbours with the same `attributes` object share one. */
export function encodeAnnouncements(routes: Iterable<Route>, dialect: Dialect = USUAL_DIALECT): Buffer[] {
  const runs: { family: Family; attributes: Attributes; members: Route[] }[] = [];
  for (const route of routes) {
    const { prefix, attributes } = route;
    const last = runs.at(-1);
    if (last?.attributes === attributes && last.family === prefix.family) last.members.push(route);
    else runs.push({ family: prefix.family, attributes, members: [route] });
  }
  return runs.flatMap(({ family, attributes, members }) =>
    pack(members, dialect, announcer(family, attributes, dialect)),
  );
}

export function encodeWithdrawals(
  destinations: readonly Destination[],
  dialect: Dialect = USUAL_DIALECT,
): Buffer[] {
  return FAMILIES.flatMap((family) =>
    pack(
      destinations.filter(({ prefix }) => prefix.family === family),
      dialect,
      (prefixes) => withdrawal(family, prefixes),
    ),
  );
}

function withdrawal(family: Family, prefixes: Buffer): Buffer {
  if (family === 'ipv4') return update(prefixes, [], NOTHING);
  const value = Buffer.concat([encodeFamily(family), prefixes]);
  return update(NOTHING, [{ flags: OPTIONAL, type: ATTRIBUTE.unreach, value }], NOTHING);
}

function announcer(family: Family, attributes: Attributes, dialect: Dialect): (prefixes: Buffer) => Buffer {
  const { nextHop } = attributes;
  assert(nextHop, 'a route cannot be announced without a next hop');
  const wire = attributesWithoutNextHop(attributes, dialect.hasFourByteAs);
  if (family === 'ipv4' && nextHop.family === 'ipv4') {
    return (prefixes) => update(NOTHING, [...wire, nextHopAttribute(nextHop)], prefixes);
  }
  const head = [encodeFamily(family), counted(1, addressBytes(nextHop)), Buffer.of(0)];
  return (prefixes) => {
    const reach = { flags: OPTIONAL, type: ATTRIBUTE.reach, value: Buffer.concat([...head, prefixes]) };
    return update(NOTHING, [...wire, reach], NOTHING);
  };
}

function update(withdrawn: Buffer, attributes: readonly RawAttribute[], announced: Buffer): Buffer {
  return encodeMessage('UPDATE', counted(2, withdrawn), counted(2, joinAttributes(attributes)), announced);
}

/** Halves the list until each part fits in a message. */
function pack(all: readonly Destination[], dialect: Dialect, wrap: (prefixes: Buffer) => Buffer): Buffer[] {
  const fit = (prefixes: readonly Buffer[]): Buffer[] => {
    const bytes = Buffer.concat(prefixes);
    // With more, the length might not fit in the header, and the message could not even be measured.
    const message = bytes.length <= 0x7fff ? wrap(bytes) : undefined;
    if (message && message.length <= dialect.mostBytes) return [message];
    if (prefixes.length === 1) {
      throw new Error(`a route's attributes do not fit in ${dialect.mostBytes} bytes`);
    }
    const half = prefixes.length >> 1;
    return [...fit(prefixes.slice(0, half)), ...fit(prefixes.slice(half))];
  };
  const encoded = all.map((each) => encodeDestination(each, dialect.pathIds.includes(each.prefix.family)));
  return encoded.length === 0 ? [] : fit(encoded);
}
