/** Finds the consensus cluster among the services of a project. */
import { resolve } from 'node:path';
import type { Timeouts } from '../../model/cluster.ts';
import { messageOf } from '../../model/errors.ts';
import type { KeyFiles } from '../../model/keys.ts';
import { unknownName } from '../../model/parsing/names.ts';
import type { Path } from '../../model/parsing/yaml-file.ts';
import { named } from '../../model/parsing/names.ts';
import { openCatalogue } from '../../targets/catalogue.ts';
import type { Catalogue } from '../../targets/catalogue.ts';
import type { PluginSource } from '../../targets/plugin.ts';
import type { Target } from '../../targets/target.ts';
import { chooseCluster } from './choose-cluster.ts';
import { instancesOf } from './instances.ts';
import type { Instance } from './instances.ts';
import { checkInterceptable } from './interceptable.ts';
import { launchOf } from './launch.ts';
import type { Project, Service } from '../project.ts';
import { readUserFile } from '../read-file.ts';
import { howToName, isCluster, recognise } from './recognition.ts';
import type { Recognised, Recognition } from './recognition.ts';
import { lookalikesOf } from '../../runtime/survey/index.ts';
import type { SurveyCandidates } from '../../runtime/survey/index.ts';

const MOST_MEMBERS = 31;

const NAME_THEM = 'If the file does not show their settings, name them:';

export interface Member extends Instance, Recognised {
  /** Its client port, if that goes through the proxy too. */
  readonly proxiedPort?: number;
  /** What it is to see in place of the user's mounted files: text by path. */
  readonly changedFiles?: ReadonlyMap<string, string>;
}

/** Who runs, and in which part. */
export interface ServiceSet {
  readonly project: Project;
  readonly members: readonly Member[];
  /** The services that are not members, and run as written. */
  readonly others: readonly Instance[];
}

export interface Cluster extends ServiceSet {
  readonly plugin?: PluginSource;
  readonly target: Target;
  /** The slowest of the members' timers. */
  readonly timeouts: Timeouts;
  /** Goes before every key of our clients, where the members start with data that may hold such keys. */
  readonly keyspace?: string;
}

/** Finds the members among the running containers. */
export type Surveyor = (search: SurveyCandidates) => Promise<Recognition[]>;

export async function detectCluster(project: Project, survey?: Surveyor): Promise<Cluster> {
  const { settings, folder } = project;
  const path = settings.plugin === undefined ? undefined : resolve(folder, settings.plugin);
  const plugin =
    path === undefined ? undefined : { path, text: atSetting(project, ['plugin'], () => readUserFile(path)) };
  const instances = instancesOf(project.model);
  checkNamedServices(project, instances);
  const catalogue = await openCatalogue(plugin);
  const found = chooseCluster(await findSystems(project, instances, catalogue, survey), instances, project);
  const target = withChosenCodec(found.target, project, catalogue);

  const members = instances.flatMap((instance) => asMember(instance, found, project) ?? []);
  if (members.length < 2 || members.length > MOST_MEMBERS) {
    const problem = `found ${members.length} ${target.name} member(s), and a cluster has 2 to ${MOST_MEMBERS}`;
    throw project.error(['services'], `${problem}. ${NAME_THEM}${howToName(target.name)}`);
  }
  for (const member of members) checkInterceptable(member, target.hasPartialMesh ? [] : members, project);
  return {
    project,
    plugin,
    target,
    members,
    others: instances.filter(({ name }) => !members.some((member) => member.name === name)),
    timeouts: slowestOf(members),
  };
}

/** The services as they really run, which for a member may differ from the project's. */
export function servicesOf({ members, others }: ServiceSet): Service[] {
  return [...members, ...others].map(({ service }) => service);
}

export function slowestOf(members: readonly Member[]): Timeouts {
  return {
    heartbeatMs: Math.max(...members.map(({ timeouts }) => timeouts.heartbeatMs)),
    electionMs: Math.max(...members.map(({ timeouts }) => timeouts.electionMs)),
  };
}

/** Blames any failure of `read` on a line of `x-conan`. */
function atSetting<Value>(project: Project, path: Path, read: () => Value): Value {
  try {
    return read();
  } catch (error) {
    throw project.error(['x-conan', ...path], messageOf(error));
  }
}

function checkNamedServices(project: Project, instances: readonly Instance[]): void {
  const { members = [], commands } = project.settings;
  const check = (name: string, known: readonly string[], ...path: PropertyKey[]): void => {
    if (!known.includes(name)) throw project.error(['x-conan', ...path], unknownName('service', name, known));
  };
  members.forEach((member, index) => check(member, Object.keys(project.model.services), 'members', index));
  if (commands) {
    check(
      commands.service,
      instances.map(({ name }) => name),
      'commands',
      'service',
    );
  }
}

/** The systems that the services run, each with all its servers, whichever cluster those are in. */
async function findSystems(
  project: Project,
  instances: readonly Instance[],
  catalogue: Catalogue,
  survey?: Surveyor,
): Promise<[Recognition, ...Recognition[]]> {
  const { model, settings } = project;
  const { system } = settings;
  const given =
    system === undefined
      ? catalogue.supplied.target
      : atSetting(project, ['system'], () => named('system', system, catalogue.targets));
  const search = { instances, model, targets: given ? [given] : catalogue.targets, codecs: catalogue.codecs };
  const launches = new Map(instances.map(({ name, service }) => [name, [launchOf(service, model)]]));
  const written = recognise(search.targets, launches);
  const [likeliest = given && { target: given, members: new Map() }] = written;

  const isClear =
    likeliest && (settings.members ?? (isCluster(likeliest) && lookalikesOf(likeliest, search).length === 0));
  const seen = isClear || instances.length < 2 ? [] : ((await survey?.(search)) ?? []);
  // Of two accounts of a system the fuller counts, and if they are as full, that of the running containers.
  const [first = likeliest, ...rest] = [...seen, ...written]
    .sort((a, b) => b.members.size - a.members.size)
    .filter((each, index, all) => !all.slice(0, index).some((fuller) => overlap(fuller, each)));
  if (first) return [first, ...rest];
  const systems = catalogue.targets.map(({ name }) => name).join(' | ');
  const cause = `no service looks like a member of a known system. ${NAME_THEM}${howToName(systems)}`;
  throw project.error(['services'], cause);
}

function overlap(one: Recognition, other: Recognition): boolean {
  return one.target === other.target || [...one.members.keys()].some((name) => other.members.has(name));
}

function withChosenCodec(target: Target, project: Project, { codecs, supplied }: Catalogue): Target {
  const { codec } = project.settings;
  if (codec !== undefined) {
    return { ...target, codec: atSetting(project, ['codec'], () => named('codec', codec, codecs)) };
  }
  return supplied.codec && target !== supplied.target ? { ...target, codec: supplied.codec } : target;
}

function asMember(
  instance: Instance,
  { target, members }: Recognition,
  project: Project,
): Member | undefined {
  const { settings } = project;
  const recognised = members.get(instance.name);
  if (!(settings.members?.includes(instance.serviceName) ?? recognised)) return undefined;
  const detected = recognised ?? target.defaults;
  const peers = settings['peer-port'] === undefined ? detected.peers : [{ port: settings['peer-port'] }];
  if (peers.length === 0) {
    throw project.error(
      ['x-conan'],
      `the peer port of ${instance.name} is unknown: add "peer-port" to x-conan`,
    );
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
    service: keepingItsData(instance.service, target),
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

/** A member that comes back empty would hide that it cannot start on what it wrote. */
function keepingItsData(service: Service, target: Target): Service {
  const command = service.entrypoint
    ? undefined
    : target.dataKeepingCommand?.(service, service.command ?? []);
  return command ? { ...service, command } : service;
}
