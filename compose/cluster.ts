/** Finds the consensus cluster among the services of a project. */
import { resolve } from 'node:path';
import type { Timeouts } from '../model/cluster.ts';
import { messageOf } from '../model/errors.ts';
import type { KeyFiles } from '../model/keys.ts';
import { unknownName } from '../model/names.ts';
import type { Path } from '../model/yaml-file.ts';
import { named, openCatalogue } from '../targets/catalogue.ts';
import type { Catalogue } from '../targets/catalogue.ts';
import type { PluginSource } from '../targets/plugin.ts';
import type { MemberSettings, Target } from '../targets/target.ts';
import { instancesOf } from './instances.ts';
import type { Instance } from './instances.ts';
import { checkInterceptable } from './interceptable.ts';
import { isIdle, launchOf } from './launch.ts';
import type { Project, Service } from './project.ts';
import { readUserFile } from './read-file.ts';

const MOST_MEMBERS = 31;

export interface Member extends Instance, MemberSettings {
  /** Its client port, if that goes through the proxy too. */
  readonly proxiedPort?: number;
  /** What it is to see in place of the user's mounted files: text by path. */
  readonly changedFiles?: ReadonlyMap<string, string>;
}

export interface Cluster {
  readonly project: Project;
  readonly plugin?: PluginSource;
  readonly target: Target;
  readonly members: readonly Member[];
  /** The services that are not members, and run as written. */
  readonly others: readonly Instance[];
  /** The slowest of the members' timers. */
  readonly timeouts: Timeouts;
  /** Goes before every key of our clients, where the members start with data that may hold such keys. */
  readonly keyspace?: string;
}

export async function detectCluster(project: Project): Promise<Cluster> {
  const { settings, folder } = project;
  const path = settings.plugin === undefined ? undefined : resolve(folder, settings.plugin);
  const plugin =
    path === undefined ? undefined : { path, text: atSetting(project, ['plugin'], () => readUserFile(path)) };
  const instances = instancesOf(project.model);
  checkNamedServices(project, instances);
  const target = chooseTarget(project, instances, await openCatalogue(plugin));

  const members = instances.flatMap((instance) => asMember(instance, target, project) ?? []);
  if (members.length < 2 || members.length > MOST_MEMBERS) {
    const problem = `found ${members.length} ${target.name} member(s), and a cluster has 2 to ${MOST_MEMBERS}`;
    throw project.error(['services'], `${problem}. ${howToName(target.name)}`);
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
export function servicesOf({ members, others }: Cluster): Service[] {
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

function howToName(system: string): string {
  return `If the file does not show their settings, name them:\n  x-conan:\n    system: ${system}\n    members: [SERVICE, ...]`;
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

function chooseTarget(
  project: Project,
  instances: readonly Instance[],
  { targets, codecs, supplied }: Catalogue,
): Target {
  const { system, codec } = project.settings;
  const isRunning = (candidate: Target): boolean =>
    instances.some(({ service }) => candidate.recognise(launchOf(service, project.model)));
  const target =
    system === undefined
      ? (supplied.target ?? targets.find(isRunning))
      : atSetting(project, ['system'], () => named('system', system, targets));
  if (!target) {
    const systems = targets.map(({ name }) => name).join(' | ');
    throw project.error(
      ['services'],
      `no service looks like a member of a known system. ${howToName(systems)}`,
    );
  }
  if (codec !== undefined) {
    return { ...target, codec: atSetting(project, ['codec'], () => named('codec', codec, codecs)) };
  }
  return supplied.codec && target !== supplied.target ? { ...target, codec: supplied.codec } : target;
}

function asMember(instance: Instance, target: Target, project: Project): Member | undefined {
  const { settings, model } = project;
  const launch = launchOf(instance.service, model);
  const recognised = isIdle(launch) ? undefined : target.recognise(launch);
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
