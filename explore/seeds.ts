/** The route from which exploration starts: one that the peer really sent, or else a likely one. */
import { pathOf, type Address, type Family, type Prefix, type Route } from '../model/bgp.ts';
import { LINK_LOCAL } from './filter/arrival.ts';
import type { PrefixGrant } from './oracle/rules.ts';
import type { Peering } from './router.ts';

/** From the ranges that are set aside for documentation. */
const EXAMPLES: Readonly<Record<Family, Prefix>> = {
  ipv4: { family: 'ipv4', address: 0xcb00_7100n, length: 24 },
  ipv6: { family: 'ipv6', address: 0x2001_0db8n << 96n, length: 48 },
};
const EXAMPLE_AS = 64500;

function usualNextHop({ address }: Peering, family: Family): Address {
  const isUsable = address.family === family && !LINK_LOCAL.has(address.address);
  return isUsable ? address : { family, address: EXAMPLES[family].address + 1n };
}

/** An observed route as we can send it again: on any peering, and with a next hop of its own family. */
export function replayable(peering: Peering, { prefix, attributes }: Route): Route {
  const { nextHop } = attributes;
  const isUsable =
    nextHop?.family === prefix.family && nextHop.address !== 0n && !LINK_LOCAL.has(nextHop.address);
  return {
    prefix,
    attributes: {
      ...attributes,
      nextHop: isUsable ? nextHop : usualNextHop(peering, prefix.family),
      others: undefined,
    },
  };
}

export function likelyRoute(peering: Peering, family: Family, entitled: readonly PrefixGrant[] = []): Route {
  const { localAs, remoteAs } = peering;
  const grant = entitled.find(({ pattern }) => pattern.prefix.family === family);
  const first = localAs === remoteAs ? EXAMPLE_AS : remoteAs;
  const path = new Set([first, grant?.origin ?? first]);
  return {
    prefix: grant?.pattern.prefix ?? EXAMPLES[family],
    attributes: { origin: 'igp', path: pathOf([...path]), nextHop: usualNextHop(peering, family) },
  };
}
