/** Finds the consensus cluster among the services of a project. */
import type { Timeouts } from '../model/cluster.ts';
import { unknownName } from '../model/names.ts';
import { SYSTEMS, targetNamed, TARGETS } from '../targets/index.ts';
import type { MemberSettings, Target } from '../targets/target.ts';
import { instancesOf } from './instances.ts';
import type { Instance } from './instances.ts';
import { launchOf } from './launch.ts';
import type { Project } from './project.ts';

const MOST_MEMBERS = 31;

export type Member = Instance & MemberSettings;

export interface Cluster {
  readonly project: Project;
  readonly target: Target;
  readonly members: readonly Member[];
  /** The services that are not members, and run as written. */
  readonly others: readonly Instance[];
  /** The slowest of the members' timers. */
  readonly timeouts: Timeouts;
}

export function detectCluster(project: Project): Cluster {
  const instances = instancesOf(project.model);
  const target = chooseTarget(project, instances);
  const members = instances.flatMap((instance) => asMember(instance, target, project) ?? []);
  if (members.length < 2 || members.length > MOST_MEMBERS) {
    const problem = `found ${members.length} ${target.name} member(s), and a cluster has 2 to ${MOST_MEMBERS}`;
    throw project.error(['services'], `${problem}. ${howToName(target.name)}`);
  }
  for (const member of members) checkInterceptable(member, members, project);
  return {
    project,
    target,
    members,
    others: instances.filter(({ name }) => !members.some((member) => member.name === name)),
    timeouts: {
      heartbeatMs: Math.max(...members.map(({ timeouts }) => timeouts.heartbeatMs)),
      electionMs: Math.max(...members.map(({ timeouts }) => timeouts.electionMs)),
    },
  };
}

function howToName(system: string): string {
  return `If the file does not show their settings, name them:\n  x-conan:\n    system: ${system}\n    members: [SERVICE, ...]`;
}

function chooseTarget(project: Project, instances: readonly Instance[]): Target {
  const { system, members = [] } = project.settings;
  const services = Object.keys(project.model.services);
  members.forEach((member, index) => {
    if (!services.includes(member))
      throw project.error(['x-conan', 'members', index], unknownName('service', member, services));
  });
  if (system !== undefined) return targetNamed(system);
  const target = TARGETS.find((candidate) =>
    instances.some(({ service }) => candidate.recognise(launchOf(service, project.model))),
  );
  if (target) return target;
  throw project.error(
    ['services'],
    `no service looks like a member of a known system. ${howToName(SYSTEMS.join(' | '))}`,
  );
}

function asMember(instance: Instance, target: Target, { settings, model }: Project): Member | undefined {
  const recognised = target.recognise(launchOf(instance.service, model));
  if (!(settings.members?.includes(instance.serviceName) ?? recognised)) return undefined;
  const detected = recognised ?? target.defaults;
  const { peers, client, timeouts } = detected;
  return {
    ...instance,
    ...detected,
    peers: settings['peer-port'] === undefined ? peers : [{ port: settings['peer-port'] }],
    client:
      settings['client-port'] === undefined
        ? client
        : { ...('port' in client && client), port: settings['client-port'] },
    timeouts: {
      heartbeatMs: settings.heartbeat ?? timeouts.heartbeatMs,
      electionMs: settings['election-timeout'] ?? timeouts.electionMs,
    },
  };
}

/** Peer traffic that could bypass the proxy is refused here, never missed in silence. */
function checkInterceptable(member: Member, members: readonly Member[], project: Project): void {
  const { name, service, namesByNetwork } = member;
  const at = ['services', member.serviceName];
  if (service.network_mode !== undefined) {
    const cause = `the member ${name} has "network_mode: ${service.network_mode}", but the proxy can only get between members that have addresses of their own`;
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
  const stranger = members.find((peer) => !networks.some((network) => peer.namesByNetwork.has(network)));
  if (stranger)
    throw project.error([...at, 'networks'], `the members ${name} and ${stranger.name} share no network`);

  const addresses = Object.values(service.networks ?? {}).map((attachment) => attachment?.ipv4_address);
  const own = [...namesByNetwork.values(), addresses].flat().map((known) => known?.toLowerCase());
  for (const { host = '$' } of member.peers) {
    // A container also answers to NAME.NETWORK; and what a shell will fill in cannot be checked.
    if (host.includes('$') || own.some((known) => `${host.toLowerCase()}.`.startsWith(`${known ?? ''}.`)))
      continue;
    const cause = `${name} tells its peers to dial "${host}", which is none of its own names or addresses, so that traffic would bypass the proxy`;
    throw project.error(at, cause);
  }
}
