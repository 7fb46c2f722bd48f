/** The nemeses that drop packets with nftables. */
import assert from 'node:assert';
import { isIPv4 } from 'node:net';
import type { FaultOf } from '../../faults/descriptor.ts';
import type { Nemesis } from '../../faults/nemesis.ts';
import { networkLoss } from '../../faults/kinds/network.ts';
import type { CutBypasses } from '../../faults/primitives.ts';
import type { Link } from '../../model/cluster.ts';
import { includesRoute } from '../../model/routes.ts';
import { execute } from '../host/programs.ts';
import type { Testbed } from '../runtime.ts';
import { counted, type StopAndCount } from './runtime-nemesis.ts';

let tablesMade = 0;

/**
 * All of a node's peer packets arrive at the proxy, so the rule goes into the proxy's own namespace, and this nemesis
 * runs in the agent. Client traffic uses no link port and is spared.
 */
export function packetLossNemesis(links: readonly Link[]): Nemesis<FaultOf<typeof networkLoss>> {
  return {
    kinds: [networkLoss.kind],
    async start({ node, percent }) {
      const chance = `numgen random mod 10000 <= ${Math.max(0, Math.round(percent * 100) - 1)}`;
      const matches = links.flatMap(({ dialer, listener, dialerAddress, peer, proxy }) => {
        if (dialer === node) return [`ip saddr ${dialerAddress} tcp dport ${proxy.port} ${chance}`];
        return listener === node ? [`ip saddr ${peer.address} tcp sport ${proxy.port} ${chance}`] : [];
      });
      const stop = await dropPackets('input priority 0', matches, (script) => execute('nft', [script]));
      return counted(stop, { unit: 'packet', by: 'builtin' });
    },
  };
}

/**
 * Drops all that travels the routes without the proxy: other ports and protocols, on every shared network. The
 * rule is the receiver's, so that the sender gets no error, and comes before NAT, where what the proxy relays still
 * has the proxy's address.
 */
export function bypassNemesis({ wiring, nft }: Testbed): Nemesis<CutBypasses> {
  const cutAt = (to: string, routes: CutBypasses['routes']): Promise<StopAndCount> => {
    const senders = wiring.links
      .filter(({ dialer, listener }) => listener === to && includesRoute(routes, { from: dialer, to }))
      .map(({ dialerAddress }) => dialerAddress);
    assert(senders.every(isIPv4));
    const matches = [...new Set(senders)].map((address) => `ip saddr ${address}`);
    return dropPackets('prerouting priority -300', matches, (script) => nft(to, script));
  };
  return {
    kinds: ['#cut-bypasses'],
    async start({ routes }) {
      const receivers = [...new Set(routes.map(({ to }) => to))];
      const stops = await Promise.all(receivers.map((to) => cutAt(to, routes)));
      const stopAll: StopAndCount = async () =>
        (await Promise.all(stops.map((stop) => stop()))).reduce((sum, each) => sum + each, 0);
      return counted(stopAll, { unit: 'packet' });
    },
  };
}

/** Drops the packets that fit any of `matches` at a hook. Each call has a table of its own, so that faults can overlap. */
async function dropPackets(
  hook: string,
  matches: readonly string[],
  nft: (script: string) => Promise<string>,
): Promise<StopAndCount> {
  const table = `ip drop${tablesMade++}`;
  const rules = matches.map((match) => `${match} counter name dropped drop`);
  const chain = ['chain faults {', `type filter hook ${hook};`, ...rules, '}'].join('\n');
  await nft(`table ${table} {\ncounter dropped {}\n${chain}\n}\n`);

  return async () => {
    const counter = await nft(`list counter ${table} dropped`);
    await nft(`delete table ${table}`);
    return Number(/packets (\d+)/.exec(counter)?.[1]);
  };
}
