/** What the local runtime can honour. It refuses the rest by name, because ignoring a key would test another cluster. */
import { existsSync } from 'node:fs';
import { posix } from 'node:path';
import type { InputError } from '../../model/errors.ts';
import type { Path } from '../../model/parsing/yaml-file.ts';
import type { Cluster } from '../../compose/cluster/detect.ts';
import { checkConfined } from '../../compose/confinement.ts';
import { commandLineOf, environmentOf } from '../../compose/cluster/instances.ts';
import type { Instance } from '../../compose/cluster/instances.ts';
import { findProgram, requireProgram } from '../host/programs.ts';
import type { Project } from '../../compose/project.ts';
import { isDestination } from '../../compose/reach.ts';
import { isInSystemFolder } from './private-root.ts';
import { stopSignalOf } from './stop-settings.ts';

const HONOURED = `image entrypoint command environment hostname container_name working_dir user restart networks network_mode
  links extra_hosts ports volumes tmpfs depends_on healthcheck profiles scale deploy init stop_grace_period stop_signal`;

/** These change nothing that a running program could notice. */
const WITHOUT_EFFECT = 'labels annotations expose logging pull_policy platform attach develop';

const ACCEPTED = new Set(`${HONOURED} ${WITHOUT_EFFECT}`.split(/\s+/));

const UNMAKEABLE = "a new path inside this machine's read-only program folders";

function isUnmakeable(path = '/'): boolean {
  return isInSystemFolder(path) && !existsSync(path);
}

function refusal(project: Project, path: Path, what = `"${String(path.at(-1))}"`): InputError {
  return project.error(path, `the local runtime cannot honour ${what}; use --runtime docker`);
}

export function checkSupported(cluster: Cluster): void {
  const { project } = cluster;
  const { model, settings } = project;
  const refuse = (path: Path, what?: string): never => {
    throw refusal(project, path, what);
  };
  if (settings.reach?.some(isDestination)) refuse(['x-conan', 'reach'], 'a server in "reach"');

  for (const [name, service] of Object.entries(model.services)) {
    const at = ['services', name];
    for (const key of Object.keys(service)) if (!ACCEPTED.has(key)) refuse([...at, key]);
    for (const key of Object.keys(service.deploy ?? {})) {
      if (key !== 'replicas') refuse([...at, 'deploy', key]);
    }
    if (!/^(none|service:.*)$/.test(service.network_mode ?? 'none')) refuse([...at, 'network_mode']);
    if (!/^(root|\d+(:\d+)?)$/.test(service.user ?? 'root')) {
      refuse([...at, 'user'], 'a "user" that is not a number');
    }
    if (service.extra_hosts?.some((entry) => !/^[\w.-]+=[\d.]+$/.test(entry))) {
      refuse([...at, 'extra_hosts'], 'an extra host without an IPv4 address');
    }
    if (stopSignalOf(service) === undefined) {
      refuse([...at, 'stop_signal'], `the signal "${service.stop_signal ?? ''}"`);
    }
    if (isUnmakeable(service.working_dir)) refuse([...at, 'working_dir'], UNMAKEABLE);
    service.volumes?.forEach(({ type, source = '', target, volume }, index) => {
      const here = [...at, 'volumes', index];
      if (!['bind', 'volume', 'tmpfs'].includes(type)) refuse(here, `a mount of type "${type}"`);
      if (isUnmakeable(target)) refuse(here, UNMAKEABLE);
      if (volume?.subpath !== undefined) refuse([...here, 'volume', 'subpath']);
      const definition = type === 'volume' ? model.volumes?.[source] : undefined;
      for (const key of ['external', 'driver_opts'] as const) {
        if (definition?.[key]) refuse(['volumes', source, key]);
      }
    });
  }
  checkConfined(project);
  for (const instance of [...cluster.members, ...cluster.others]) commandOf(instance, cluster);
}

/** Only for `up`, since rounds publish nothing. */
export function checkPublishable(project: Project): void {
  for (const [name, { ports = [] }] of Object.entries(project.model.services)) {
    const { protocol } = ports.find(({ protocol = 'tcp' }) => protocol !== 'tcp') ?? {};
    if (protocol) {
      throw refusal(project, ['services', name, 'ports'], `a published ${protocol.toUpperCase()} port`);
    }
  }
}

/** The command line of a service, with its program taken from this machine in place of the image's. */
export function commandOf(
  { service, serviceName }: Instance,
  { target, project }: Cluster,
): [string, ...string[]] {
  const written = commandLineOf(service);
  const image = { image: service.image, environment: environmentOf(service) };
  const [program = '-', ...args] =
    (service.entrypoint ? undefined : target.imageCommand?.(image, written)) ?? written;
  if (program.startsWith('-')) {
    const cause = `${serviceName} leaves its program to the image, and the local runtime has no images; give it a command, or use --runtime docker`;
    throw project.error(['services', serviceName], cause);
  }
  const path = posix.resolve(service.working_dir ?? '/', program);
  const isMounted =
    program.includes('/') &&
    service.volumes?.some(({ target: folder }) => `${path}/`.startsWith(`${folder}/`));
  if (isMounted) return [program, ...args];
  return [
    findProgram(program) ??
      requireProgram(
        posix.basename(program),
        `, and the service ${serviceName} runs it`,
        target.debianPackages,
      ),
    ...args,
  ];
}
