/** Finds the consensus cluster among the services of a deployment. */
import { grpcCodec } from '../../codecs/grpc/index.ts';
import { messageOf } from '../../model/errors.ts';
import type { KeyFiles } from '../../model/keys.ts';
import { named, unknownName } from '../../model/parsing/names.ts';
import type { Path } from '../../model/parsing/yaml-file.ts';
import { openCatalogue, type Catalogue } from '../../targets/catalogue.ts';
import { command } from '../../targets/command/index.ts';
import { withLibraryLogPoints } from '../../targets/common/hashicorp-raft.ts';
import { configureTarget } from '../../targets/configure.ts';
import type { Target } from '../../targets/target.ts';
import { slowestOf, type Cluster, type Deployment } from '../deployment.ts';
import { launchOf } from '../launch.ts';
import type { Instance, Member, Service } from '../service.ts';
import { chooseCluster } from './choose-cluster.ts';
import { hasOnlyKnownSeeds } from './groups.ts';
import { checkInterceptable } from './interceptable.ts';
import { hasNamed, howToName, isCluster, possibleMembersOf, recognise } from './recognition.ts';
import type { Candidates, Recognition } from './recognition.ts';

const MOST_MEMBERS = 31;

const NAME_THEM = 'If the file does not show their settings, name them:';

/** Finds the members among the running containers. */
export type Surveyor = (candidates: Candidates) => Promise<Recognition[]>;

export async function detectCluster(deployment: Deployment, survey?: Surveyor): Promise<Cluster> {
  const { instances, plugin } = deployment;
  checkNamedServices(deployment);
  const catalogue = await openCatalogue(plugin, deployment.grpc);
  const found = chooseCluster(await findSystems(deployment, catalogue, survey), deployment);
  const codec = statedCodec(deployment, catalogue);
  const target = withLibraryLogPoints(
    configureTarget(found.target, { ...deployment.settings, codec }, catalogue),
  );

  const members = instances.flatMap((instance) => asMember(instance, found, deployment) ?? []);
  const problem = flawInNumber(members, target, deployment);
  if (problem !== undefined) throw deployment.error(`${problem}. ${NAME_THEM}${howToName(target.name)}`);
  for (const member of members) {
    // Nobody dials a member that is alone, so it may advertise any host.
    const dialed = members.length > 1 ? member : { ...member, peers: [] };
    checkInterceptable(dialed, target.hasPartialMesh ? [] : members);
  }
  const others = instances.filter(({ name }) => !members.some((member) => member.name === name));
  return { deployment, target, members, others, timeouts: slowestOf(members) };
}

/** One member is more often a cluster whose others were missed, so it must be named, or be set up to stay alone. */
function flawInNumber(
  members: readonly Member[],
  { name }: Target,
  { settings }: Deployment,
): string | undefined {
  if (members.length === 0 || members.length > MOST_MEMBERS) {
    return `found ${members.length} ${name} members, and a cluster has 1 to ${MOST_MEMBERS}`;
  }
  if (members.length > 1 || settings.members || hasOnlyKnownSeeds(members, members)) return undefined;
  return `found 1 ${name} member, whose settings do not say that it has no peers`;
}

/** The system or codec that a key of `x-conan` names, if it is set. */
function chosen<Item extends { readonly name: string }>(
  { settings, settingError }: Deployment,
  key: 'system' | 'codec',
  items: readonly Item[],
): Item | undefined {
  try {
    return settings[key] === undefined ? undefined : named(key, settings[key], items);
  } catch (error) {
    throw settingError([key], messageOf(error));
  }
}

/** To describe gRPC messages is to name their codec. */
function statedCodec(deployment: Deployment, { codecs }: Catalogue): string | undefined {
  return chosen(deployment, 'codec', codecs)?.name ?? (deployment.grpc && grpcCodec.name);
}

function checkNamedServices({ settings, services, instances, settingError }: Deployment): void {
  const check = (name: string, among: readonly { name: string }[], ...path: Path): void => {
    const known = among.map((each) => each.name);
    if (!known.includes(name)) throw settingError(path, unknownName('service', name, known));
  };
  settings.members?.forEach((member, index) => check(member, services, 'members', index));
  if (settings.commands) check(settings.commands.service, instances, 'commands', 'service');
}

/** The systems that the services run, each with all its servers, whichever cluster those are in. */
async function findSystems(
  deployment: Deployment,
  catalogue: Catalogue,
  survey?: Surveyor,
): Promise<[Recognition, ...Recognition[]]> {
  const { instances, settings } = deployment;
  const given = chosen(deployment, 'system', catalogue.targets) ?? catalogue.supplied.target;
  const fallback = given ?? named('system', command.name, catalogue.targets);
  const targets = given ? [given] : catalogue.targets;
  const launches = new Map(instances.map(({ name, service }) => [name, [launchOf(service)]]));
  const written = recognise(targets, launches);
  const hints = hintsOf(deployment);
  const hasCodec = (statedCodec(deployment, catalogue) ?? catalogue.supplied.codec) !== undefined;
  const isStated = given !== undefined || (hasCodec && settings.members !== undefined);
  const stated: Recognition | undefined = isStated ? { target: fallback, members: new Map() } : undefined;
  const likeliest = written.find((system) => hasNamed(system, hints)) ?? stated;
  const presumed = (likeliest ?? written[0])?.target ?? fallback;
  const candidates = { instances, targets, codecs: catalogue.codecs, fallback, presumed, ...hints };

  const isSurveyed = instances.length > 1 && !(likeliest && isClear(likeliest, candidates));
  const seen = isSurveyed ? ((await survey?.(candidates)) ?? []) : [];
  // Where the file and the survey both found a system, the one with more members wins, and in a tie the survey.
  const [first = likeliest, ...rest] = [...seen, ...written]
    .filter((system) => hasNamed(system, hints))
    .sort((a, b) => b.members.size - a.members.size)
    .filter((each, index, all) => !all.slice(0, index).some((larger) => overlap(larger, each)));
  if (first) return [first, ...rest];
  const systems = catalogue.targets.map(({ name }) => name).join(' | ');
  const looked = isSurveyed ? ', and none was seen to dial another as its peer' : '';
  const cause = `no service looks like a member of a known system${looked}. ${NAME_THEM}${howToName(systems)}`;
  throw deployment.error(`${cause}\n    peer-port: PORT`);
}

function hintsOf({ instances, settings }: Deployment): Pick<Candidates, 'named' | 'peerPort' | 'clientPort'> {
  const { members, 'peer-port': peerPort, 'client-port': clientPort } = settings;
  const names = instances.filter(({ service }) => members?.includes(service.name)).map(({ name }) => name);
  return { named: members && names, peerPort, clientPort };
}

/** Whether the file leaves nothing for a survey to find. */
function isClear(system: Recognition, candidates: Candidates): boolean {
  const { named: names, peerPort } = candidates;
  if (!names) return isCluster(system) && possibleMembersOf(system, candidates).length === 0;
  const { members, target } = system;
  return (
    peerPort !== undefined || names.every((name) => (members.get(name) ?? target.defaults).peers.length > 0)
  );
}

function overlap(one: Recognition, other: Recognition): boolean {
  return one.target === other.target || [...one.members.keys()].some((name) => other.members.has(name));
}

function asMember(
  instance: Instance,
  { target, members }: Recognition,
  deployment: Deployment,
): Member | undefined {
  const { settings } = deployment;
  const recognised = members.get(instance.name);
  if (!(settings.members?.includes(instance.service.name) ?? recognised)) return undefined;
  const detected = recognised ?? target.defaults;
  const peers = settings['peer-port'] === undefined ? detected.peers : [{ port: settings['peer-port'] }];
  if (peers.length === 0) {
    const cause = `the peer port of ${instance.name} is unknown: add "peer-port" to x-conan`;
    throw deployment.settingError([], cause);
  }

  const own = (files?: KeyFiles): KeyFiles | undefined =>
    files && {
      cert: files.cert.replaceAll('{node}', instance.name),
      key: files.key.replaceAll('{node}', instance.name),
    };
  const access = 'port' in detected.client ? detected.client : undefined;
  const port = settings['client-port'] ?? access?.port;
  return {
    ...instance,
    ...detected,
    service: withDataKept(instance.service, target),
    peers,
    peerKeys: own(settings.tls) ?? detected.peerKeys,
    client:
      port === undefined
        ? detected.client
        : { ...access, port, tls: own(settings['client-tls']) ?? access?.tls },
    timeouts: {
      heartbeatMs: settings.heartbeat ?? detected.timeouts.heartbeatMs,
      electionMs: settings['election-timeout'] ?? detected.timeouts.electionMs,
    },
  };
}

/** Some images wipe a member's data at a restart, which would hide a bug in recovering from that data. */
export function withDataKept(service: Service, target: Target): Service {
  const command = service.entrypoint
    ? undefined
    : target.dataKeepingCommand?.(service, service.command ?? []);
  return command ? { ...service, command } : service;
}
