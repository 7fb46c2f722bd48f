import type { Link } from '../../../model/cluster.ts';
import { dropPackets } from './drop-packets.ts';
import { execute } from '../../host/programs.ts';

/**
 * Drops a share of the peer packets that leave a node, and returns the way to stop, which gives their number.
 * All of them arrive at the proxy, so the rule goes into the proxy's own namespace, where this must run.
 * Client traffic uses no link port and is spared.
 */
export function losePackets(
  node: string,
  percent: number,
  links: readonly Link[],
): Promise<() => Promise<number>> {
  const chance = `numgen random mod 10000 <= ${Math.max(0, Math.round(percent * 100) - 1)}`;
  const matches = links.flatMap(({ dialer, listener, dialerAddress, peer, proxy }) => {
    if (dialer === node) return [`ip saddr ${dialerAddress} tcp dport ${proxy.port} ${chance}`];
    return listener === node ? [`ip saddr ${peer.address} tcp sport ${proxy.port} ${chance}`] : [];
  });
  return dropPackets('input priority 0', matches, (script) => execute('nft', [script]));
}
