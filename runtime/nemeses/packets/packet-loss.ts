import type { FaultOf } from '../../../faults/descriptor.ts';
import type { Nemesis } from '../../../faults/nemesis.ts';
import { networkLoss } from '../../../faults/network/loss.ts';
import type { Link } from '../../../model/cluster.ts';
import { counted } from '../runtime-nemesis.ts';
import type { StopAndCount } from '../runtime-nemesis.ts';
import { dropPackets } from './drop-packets.ts';
import { execute } from '../../host/programs.ts';

/**
 * All of a node's peer packets arrive at the proxy, so the rule goes into the proxy's own namespace, and this nemesis
 * runs in the agent. Client traffic uses no link port and is spared.
 */
export function packetLossNemesis(links: readonly Link[]): Nemesis<FaultOf<typeof networkLoss>> {
  return {
    kinds: [networkLoss.kind],
    start: async ({ node, percent }) =>
      counted(await losePackets(node, percent, links), { unit: 'packet', by: 'builtin' }),
  };
}

function losePackets(node: string, percent: number, links: readonly Link[]): Promise<StopAndCount> {
  const chance = `numgen random mod 10000 <= ${Math.max(0, Math.round(percent * 100) - 1)}`;
  const matches = links.flatMap(({ dialer, listener, dialerAddress, peer, proxy }) => {
    if (dialer === node) return [`ip saddr ${dialerAddress} tcp dport ${proxy.port} ${chance}`];
    return listener === node ? [`ip saddr ${peer.address} tcp sport ${proxy.port} ${chance}`] : [];
  });
  return dropPackets('input priority 0', matches, (script) => execute('nft', [script]));
}
