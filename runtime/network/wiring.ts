/** Who dials whom through which port of the proxy, and the nftables rules that make it so. */
import assert from 'node:assert';
import { isIPv4 } from 'node:net';
import type { Member } from '../../deployment/service.ts';
import type { ClientLink, Link } from '../../model/cluster.ts';
import { clientPortRules } from './client-ports.ts';

/** Below the range from which the kernel picks source ports. */
const FIRST_LINK_PORT = 20_000;

/** Below the monitor's port and the links'. */
const FIRST_CLIENT_PORT = 19_000;
const FIRST_LOOPBACK_PORT = 19_100;

/** By number, since nft looks the name up in /etc/protocols, which the proxy's image may lack. */
export const TCP = 6;

/**
 * A member's anchor has `route_localnet` on, or the kernel would not carry the agent's packets to loopback. That
 * would also let in a neighbour's packets that are addressed there, so these are dropped before any translation.
 */
const LOOPBACK_GUARD = `table ip conan_loopback_guard {
  chain prerouting {
    type filter hook prerouting priority -300;
    iifname != "lo" ip daddr 127.0.0.0/8 drop
    iifname != "lo" ip saddr 127.0.0.0/8 drop
  }
}\n`;

/** Addresses by network. */
export type Addresses = ReadonlyMap<string, string>;

export interface Wiring {
  readonly links: readonly Link[];
  readonly clientLinks: readonly ClientLink[];
  /** Where the proxy's side reaches each member. */
  readonly addresses: Readonly<Record<string, string>>;
}

export function wire(
  members: readonly Member[],
  addressesOf: (member: string) => Addresses,
  proxy: Addresses,
): Wiring {
  const links: Link[] = [];
  for (const { name: dialer } of members) {
    // A member that is alone gets a link to itself, since its address and its way to the monitor are taken from one.
    const listeners = members.filter(({ name }) => name !== dialer || members.length === 1);
    for (const { name: listener, peers } of listeners) {
      for (const [network, address] of addressesOf(listener)) {
        const dialerAddress = addressesOf(dialer).get(network);
        const proxyAddress = proxy.get(network);
        if (dialerAddress === undefined || proxyAddress === undefined) continue;
        for (const port of new Set(peers.map((peer) => peer.port))) {
          const via = { address: proxyAddress, port: FIRST_LINK_PORT + links.length };
          links.push({ dialer, listener, dialerAddress, peer: { address, port }, proxy: via });
        }
      }
    }
  }
  // A member may listen only on the address that its peers know, so one on a shared network is the safest.
  const addresses = Object.fromEntries(
    links.toReversed().map(({ listener, peer }) => [listener, peer.address]),
  );
  const clientLinks = members.flatMap(({ name: node, proxiedPort: port }, index) =>
    [...addressesOf(node)].flatMap(([network, address]): ClientLink[] => {
      const via = proxy.get(network);
      if (port === undefined || via === undefined) return [];
      const linkAt = (first: number): ClientLink => ({
        node,
        member: { address, port },
        proxy: { address: via, port: first + index },
      });
      const toLoopback =
        address === addresses[node] ? [{ ...linkAt(FIRST_LOOPBACK_PORT), toLoopback: true }] : [];
      return [linkAt(FIRST_CLIENT_PORT), ...toLoopback];
    }),
  );
  return { links, clientLinks, addresses };
}

/** The rules for one member's network namespace. They hold numbers only, never a name from a file. */
export function interceptionRules(member: string, { links, clientLinks }: Wiring): string {
  assert(links.every((link) => [link.dialerAddress, link.peer.address, link.proxy.address].every(isIPv4)));
  const outgoing = links.filter(({ dialer }) => dialer === member);
  const incoming = links.filter(({ listener }) => listener === member);
  const chain = (name: string, priority: number, rules: readonly string[]): string =>
    [`chain ${name} {`, `type nat hook ${name} priority ${priority};`, ...rules, '}'].join('\n');

  const toProxy = outgoing.map(
    ({ peer, proxy }) =>
      `ip daddr ${peer.address} tcp dport ${peer.port} dnat to ${proxy.address}:${proxy.port}`,
  );
  const restorePort = incoming.map(
    ({ peer, proxy }) =>
      `ip saddr ${proxy.address} tcp dport ${proxy.port} dnat to ${peer.address}:${peer.port}`,
  );
  const restoreSender = incoming.map(
    ({ dialerAddress, proxy }) =>
      `ip saddr ${proxy.address} meta l4proto ${TCP} ct original proto-dst ${proxy.port} snat to ${dialerAddress}`,
  );
  const chains = [
    chain('output', -110, toProxy),
    chain('prerouting', -110, restorePort),
    chain('input', 100, restoreSender),
  ];
  return `table ip conan {\n${chains.join('\n')}\n}\n${LOOPBACK_GUARD}${clientPortRules(member, links, clientLinks)}`;
}
