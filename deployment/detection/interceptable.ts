import { answersTo, type Member } from '../service.ts';

/** Peer traffic that could bypass the proxy is refused here, never missed in silence. */
export function checkInterceptable(member: Member, members: readonly Member[]): void {
  const { name, service, namesByNetwork } = member;
  if (service.networkMode) {
    const cause = `the member ${name} has "network_mode: ${service.networkMode.name}", but the proxy can only get between members that have addresses of their own. Give the members a network with "network_mode: !reset null" in an override, and let them dial each other by name. If ${name} is no member, leave it out of:\n  x-conan:\n    members: [SERVICE, ...]`;
    throw service.error(cause, 'networkMode');
  }
  const networks = [...namesByNetwork.keys()];
  for (const { network } of service.interfaces) {
    if (network.hasIpv6) throw network.error('peer traffic over IPv6 would bypass the proxy', 'hasIpv6');
  }
  const unreachable = members.find(
    (peer) => peer.namesByNetwork.size > 0 && !networks.some((network) => peer.namesByNetwork.has(network)),
  );
  if (unreachable) {
    throw service.error(`the members ${name} and ${unreachable.name} share no network`, 'interfaces');
  }

  for (const { host = '$' } of member.peers) {
    // What a shell will fill in cannot be checked.
    if (host.includes('$') || networks.some((network) => answersTo(member, host, network))) continue;
    const cause = `${name} tells its peers to dial "${host}", which is none of its own names or addresses, so that traffic would bypass the proxy`;
    throw service.error(cause);
  }
}
