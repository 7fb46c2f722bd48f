/** The one link between a clone and its peers. Every address is on it, so that any next hop can be tried. */
import { formatAddress, type Address, type Family } from '../../model/bgp.ts';
import { LINK_LOCAL } from '../filter/arrival.ts';
import type { BridgePlan } from './bridge.ts';

export const ROUTER_INTERFACE = 'conan0';
const PEER_INTERFACE = 'conan1';
const BGP_PORT = 179;

/** From ranges that no real peering uses: that for benchmarks (RFC 2544), and a unique local one. */
const LAST_SPARE: Readonly<Record<Family, bigint>> = {
  ipv4: 0xc613_fffen,
  ipv6: (0xfdc0_4a11_7e57n << 80n) + 0xfffen,
};
const ROUTER_LINK_LOCAL = 'fe80::c04a:117e';

/** Number 0 is the router's own. */
export function spareAddress(family: Family, number: number): Address {
  return { family, address: LAST_SPARE[family] - BigInt(number) };
}

export function isLinkLocal({ family, address }: Address): boolean {
  return family === 'ipv6' && LINK_LOCAL.has(address);
}

export function isLoopback({ family, address }: Address): boolean {
  return family === 'ipv4' ? address >> 24n === 127n : address === 1n;
}

export function planNetwork(
  peers: readonly Address[],
): Pick<BridgePlan, 'peerSide' | 'routerSide' | 'peerings'> {
  const router = (family: Family): string => formatAddress(spareAddress(family, 0));
  const addressing = (device: string, addresses: readonly string[]): string[] => [
    ...addresses.map(
      (address) => `address add ${address} dev ${device}${address.includes(':') ? ' nodad' : ''}`,
    ),
    `link set ${device} up`,
    `route replace 0.0.0.0/0 dev ${device}`,
    `route replace ::/0 dev ${device}`,
  ];
  return {
    peerSide: [
      // With an index of its own at each end, the kernel reports the link as up at once and not a second later.
      `link add ${PEER_INTERFACE} index 3 type veth peer name ${ROUTER_INTERFACE} index 2 netns ./router`,
      ...addressing(
        PEER_INTERFACE,
        peers
          .filter((peer) => !isLoopback(peer))
          .map((peer) => formatAddress(peer) + (isLinkLocal(peer) ? '/64' : '')),
      ),
    ],
    routerSide: addressing(ROUTER_INTERFACE, [
      `${router('ipv4')}/0`,
      `${router('ipv6')}/0`,
      `${ROUTER_LINK_LOCAL}/64`,
    ]),
    peerings: peers.map((peer) => ({
      host: isLinkLocal(peer) ? `${ROUTER_LINK_LOCAL}%${PEER_INTERFACE}` : router(peer.family),
      port: BGP_PORT,
      isLoopback: isLoopback(peer),
      localAddress: formatAddress(peer) + (isLinkLocal(peer) ? `%${PEER_INTERFACE}` : ''),
    })),
  };
}
