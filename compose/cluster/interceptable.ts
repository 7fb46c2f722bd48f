import type { Member } from './detect.ts';
import type { Project } from '../project.ts';

/** Peer traffic that could bypass the proxy is refused here, never missed in silence. */
export function checkInterceptable(member: Member, members: readonly Member[], project: Project): void {
  const { name, service, namesByNetwork } = member;
  const at = ['services', member.serviceName];
  if (service.network_mode !== undefined) {
    const cause = `the member ${name} has "network_mode: ${service.network_mode}", but the proxy can only get between members that have addresses of their own. Give the members a network with "network_mode: !reset null" in an override, and let them dial each other by name. If ${name} is no member, leave it out of:\n  x-conan:\n    members: [SERVICE, ...]`;
    throw project.error([...at, 'network_mode'], cause);
  }
  const networks = [...namesByNetwork.keys()];
  for (const network of networks) {
    if (project.model.networks?.[network]?.enable_ipv6) {
      throw project.error(
        ['networks', network, 'enable_ipv6'],
        'peer traffic over IPv6 would bypass the proxy',
      );
    }
  }
  const stranger = members.find(
    (peer) => peer.namesByNetwork.size > 0 && !networks.some((network) => peer.namesByNetwork.has(network)),
  );
  if (stranger) {
    throw project.error([...at, 'networks'], `the members ${name} and ${stranger.name} share no network`);
  }

  const addresses = Object.values(service.networks ?? {}).map((attachment) => attachment?.ipv4_address);
  const own = [...namesByNetwork.values(), addresses].flat().map((known) => known?.toLowerCase());
  for (const { host = '$' } of member.peers) {
    // A container also answers to NAME.NETWORK; and what a shell will fill in cannot be checked.
    if (host.includes('$') || own.some((known) => `${host.toLowerCase()}.`.startsWith(`${known ?? ''}.`))) {
      continue;
    }
    const cause = `${name} tells its peers to dial "${host}", which is none of its own names or addresses, so that traffic would bypass the proxy`;
    throw project.error(at, cause);
  }
}
