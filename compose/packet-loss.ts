import type { Link } from '../model/cluster.ts';
import { execute } from './programs.ts';

let tablesMade = 0;

/**
 * Drops a share of the peer packets that leave a node, and returns the way to stop, which gives their number.
 * All of them arrive at the proxy, so the rule goes into the proxy's own namespace, where this must run.
 * Client traffic uses no link port and is spared.
 */
export async function losePackets(
  node: string,
  percent: number,
  links: readonly Link[],
): Promise<() => Promise<number>> {
  const table = `loss${tablesMade++}`;
  const drop = `numgen random mod 10000 <= ${Math.max(0, Math.round(percent * 100) - 1)} counter name lost drop`;
  const rules = links.flatMap(({ dialer, listener, dialerAddress, peer, proxy }) => {
    if (dialer === node) return [`ip saddr ${dialerAddress} tcp dport ${proxy.port} ${drop}`];
    return listener === node ? [`ip saddr ${peer.address} tcp sport ${proxy.port} ${drop}`] : [];
  });
  const chain = ['chain input {', 'type filter hook input priority 0;', ...rules, '}'].join('\n');
  await execute('nft', ['-f', '-'], { input: `table ip ${table} {\ncounter lost {}\n${chain}\n}\n` });

  return async () => {
    const counter = await execute('nft', ['list', 'counter', 'ip', table, 'lost']);
    await execute('nft', ['delete', 'table', 'ip', table]);
    return Number(/packets (\d+)/.exec(counter)?.[1]);
  };
}
