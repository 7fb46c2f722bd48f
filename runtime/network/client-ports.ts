/** Sends what arrives at the members' client ports round through the proxy, whoever sent it. */
import assert from 'node:assert';
import { isIPv4 } from 'node:net';
import type { Cluster } from '../../deployment/deployment.ts';
import type { Member } from '../../deployment/service.ts';
import type { ClientLink, Link } from '../../model/cluster.ts';

export function withProxiedClients(cluster: Cluster): Cluster {
  const members = cluster.members.map((member): Member => {
    const { client, name, service } = member;
    if ('port' in client && !client.tls) return { ...member, proxiedPort: client.port };
    const problem = 'port' in client ? 'it speaks TLS' : client.problem;
    throw service.error(`the client port of ${name} cannot go through the proxy: ${problem}`);
  });
  return { ...cluster, members };
}

/**
 * The rules for one member's namespace. The clients' anchors intercept nothing, so their packets are turned round here, which
 * takes IP forwarding, and get the member's address for the way back. What members ask of each other is left alone.
 */
export function clientPortRules(
  node: string,
  links: readonly Link[],
  clientLinks: readonly ClientLink[],
): string {
  const own = clientLinks.filter((link) => link.node === node);
  if (own.length === 0) return '';
  const peers = new Set(links.map(({ dialerAddress }) => dialerAddress));
  assert([...peers, ...own.flatMap(({ member, proxy }) => [member.address, proxy.address])].every(isIPv4));
  const arriving = own
    .filter(({ toLoopback }) => !toLoopback)
    .flatMap(({ member, proxy }) => [
      `ip saddr ${proxy.address} tcp dport ${proxy.port} dnat to ${member.address}:${member.port}`,
      `ip daddr ${member.address} tcp dport ${member.port} dnat to ${proxy.address}:${proxy.port}`,
    ]);
  const leaving = own.map(
    ({ member, proxy }) => `ip daddr ${proxy.address} tcp dport ${proxy.port} snat to ${member.address}`,
  );
  return `table ip conan_clients {
    chain prerouting {
      type nat hook prerouting priority -105;
      ip saddr { ${[...peers].join(', ')} } return
      ${arriving.join('\n')}
    }
    chain postrouting {
      type nat hook postrouting priority 100;
      ${leaving.join('\n')}
    }
  }\n`;
}
