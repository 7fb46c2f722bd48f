/** Keeps a run's packets inside it. Every container is in the network of an anchor or the proxy, which get these rules first. */
import assert from 'node:assert';
import { isIPv4, isIPv6 } from 'node:net';
import type { ResolvedDestination } from '../../../deployment/reach.ts';
import { TCP } from '../../network/wiring.ts';
import { nftIn } from '../engine/exec.ts';
import type { RunEngine } from '../engine/run-engine.ts';

/**
 * A packet may only be handed to one of the run's own `addresses`, which leaves out each network's gateway, and so
 * the engine's host and all beyond it. Going by the next hop lets the services route for each other. Replies pass,
 * for published ports. The rest is rejected rather than dropped, so that no service waits for a timeout.
 */
function firewallRules(addresses: readonly string[], destinations: readonly ResolvedDestination[]): string {
  assert(destinations.flatMap((destination) => destination.addresses).every(isIPv4));
  const accepted = [
    'oifname "lo"',
    'ip daddr 127.0.0.0/8',
    'ct direction reply',
    ...addresses.filter(isIPv4).map((address) => `rt ip nexthop ${address}`),
    ...addresses.filter(isIPv6).map((address) => `rt ip6 nexthop ${address}`),
    'icmpv6 type { nd-neighbor-solicit, nd-neighbor-advert }',
    // Multicast stays on its bridge. The host is always in the first group.
    'ip daddr 224.0.0.2-239.255.255.255',
    ...destinations.map((to) => `ip daddr { ${to.addresses.join(', ')} } ${to.protocol} dport ${to.port}`),
  ];
  return `table inet conan-firewall {
    chain egress {
      ${accepted.map((match) => `${match} accept`).join('\n')}
      meta l4proto ${TCP} reject with tcp reset
      reject
    }
    chain output { type filter hook output priority 10; jump egress; }
    chain forward { type filter hook forward priority 10; jump egress; }
  }`;
}

/** To be called while only the anchors and the proxy run. */
export async function loadFirewall(
  engine: RunEngine,
  destinations: readonly ResolvedDestination[],
): Promise<void> {
  const containers = await engine.containers();
  const addresses = containers
    .flatMap(({ NetworkSettings }) => Object.values(NetworkSettings.Networks))
    .flatMap(({ IPAddress, GlobalIPv6Address }) => [IPAddress, GlobalIPv6Address]);
  const rules = firewallRules(addresses, destinations);
  await Promise.all(containers.map(({ Id }) => nftIn(engine.docker, Id, rules)));
}
