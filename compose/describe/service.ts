import { constants } from 'node:os';
import { posix } from 'node:path';
import type {
  Healthcheck,
  Located,
  Network,
  Readiness,
  Remark,
  Service,
  ServiceField,
} from '../../deployment/service.ts';
import { parseDuration } from '../../model/parsing/duration.ts';
import { at, textsIn } from '../../model/parsing/yaml-data.ts';
import type { Path } from '../../model/parsing/yaml-file.ts';
import type { ComposeService } from '../file/schema.ts';
import type { Project } from '../project.ts';
import { escapesOf } from './escapes.ts';
import { mountedFiles, mountsOf } from './mounts.ts';

const KEYS: Readonly<Record<ServiceField, string>> = {
  workingFolder: 'working_dir',
  interfaces: 'networks',
  networkMode: 'network_mode',
  extraHosts: 'extra_hosts',
  ports: 'ports',
};

const DESCRIBED_KEYS = `image entrypoint command environment hostname container_name working_dir user restart networks network_mode
  links extra_hosts ports volumes tmpfs depends_on healthcheck profiles scale deploy init stop_grace_period stop_signal`;

/** These change nothing that a running program could notice. */
const KEYS_WITHOUT_EFFECT = 'labels annotations expose logging pull_policy platform attach develop';

const MODELLED_KEYS = new Set(`${DESCRIBED_KEYS} ${KEYS_WITHOUT_EFFECT}`.split(/\s+/));

/** What Compose does for these is not part of a container's own settings. */
const ORCHESTRATED_KEYS = ['depends_on', 'volumes_from', 'configs', 'secrets', 'post_start', 'pid', 'ipc'];

const READINESS: Readonly<Record<string, Readiness>> = {
  service_healthy: 'healthy',
  service_completed_successfully: 'completed',
};

export function describeService(
  name: string,
  written: ComposeService,
  networks: readonly Network[],
  project: Project,
): Service {
  const locate = (...path: Path): Located => ({
    error: (cause) => project.error(['services', name, ...path], cause),
  });
  const { environment = {}, extra_hosts = [], ports = [], depends_on = {}, network_mode: mode } = written;
  const [uid = 0, gid = 0] = written.user?.match(/\d+/g)?.map(Number) ?? [];
  const mounts = mountsOf(written, project, locate);
  return {
    name,
    image: written.image,
    build: written.build,
    entrypoint: written.entrypoint ?? undefined,
    command: written.command ?? undefined,
    workingFolder: written.working_dir,
    environment: Object.fromEntries(
      Object.entries(environment).filter((entry): entry is [string, string] => entry[1] !== null),
    ),
    user: { uid, gid },
    mounts,
    filesAt: (path) => mountedFiles(mounts, posix.resolve(written.working_dir ?? '/', path)),
    hostname: written.hostname,
    interfaces: Object.entries(written.networks ?? {}).flatMap(([key, attachment]) => {
      const network = networks.find((each) => each.name === key);
      return network ? { network, fixedAddress: attachment?.ipv4_address, ...locate('networks', key) } : [];
    }),
    networkMode: mode === undefined ? undefined : { name: mode, service: /^service:(.*)/.exec(mode)?.[1] },
    extraHosts: extra_hosts.map((entry) => {
      const [host = '', address = ''] = entry.split(/[=:](.*)/);
      return { host, address };
    }),
    ports: ports.map(({ target, protocol = 'tcp', host_ip, published = '0' }) => ({
      port: target,
      protocol,
      hostAddress: host_ip,
      hostPort: parseInt(published, 10),
    })),
    hasMemoryLimit: (written.mem_limit ?? at(written.deploy, 'resources', 'limits', 'memory')) !== undefined,
    dependencies: new Map(
      Object.entries(depends_on).map(([other, { condition }]) => [other, READINESS[condition] ?? 'started']),
    ),
    isSelfContained: ORCHESTRATED_KEYS.every((key) => textsIn(written[key]).length === 0),
    healthcheck: healthcheckOf(written),
    restart: restartPolicyOf(written),
    stop: {
      signal: stopSignalOf(written) ?? constants.signals.SIGTERM,
      gracePeriodMs: parseDuration(written.stop_grace_period ?? '10s') ?? 0,
    },
    unmodelled: unmodelledOf(name, written, project),
    escapes: escapesOf(written).map(([key, text]) => ({ text, ...locate(key) })),
    error: (cause, field) => (field ? locate(KEYS[field]) : locate()).error(cause),
  };
}

function healthcheckOf({ healthcheck = {} }: ComposeService): Healthcheck | undefined {
  const { test: [form, ...words] = [], disable, retries = 3 } = healthcheck;
  if (disable || (form !== 'CMD' && form !== 'CMD-SHELL')) return undefined;
  const { interval = '30s', timeout = '30s', start_period = '0' } = healthcheck;
  const [intervalMs = 0, timeoutMs = 0, startPeriodMs = 0] = [interval, timeout, start_period].map(
    parseDuration,
  );
  const command = form === 'CMD' ? words : ['/bin/sh', '-c', words.join(' ')];
  return { command, intervalMs, timeoutMs, startPeriodMs, retries };
}

function restartPolicyOf({ restart = 'no' }: ComposeService): Service['restart'] {
  const [policy, limit = Infinity] = restart.split(':');
  if (policy === 'on-failure') return { afterSuccess: false, limit: Number(limit) };
  return policy === 'always' || policy === 'unless-stopped'
    ? { afterSuccess: true, limit: Infinity }
    : undefined;
}

/** As under Docker, `SIGINT`, `int` and `2` are the same. Nothing if there is no such signal. */
function stopSignalOf({ stop_signal: written = 'SIGTERM' }: ComposeService): number | undefined {
  const name = `SIG${written.toUpperCase().replace(/^SIG/, '')}`;
  const signals: [string, number][] = Object.entries(constants.signals);
  return signals.find(([known, number]) => known === name || String(number) === written)?.[1];
}

function unmodelledOf(name: string, written: ComposeService, { model, error }: Project): Remark[] {
  const { deploy = {}, network_mode = 'none', user = 'root', stop_signal = '', volumes = [] } = written;
  const remarks: Remark[] = [];
  const note = (path: Path, text = `"${String(path.at(-1))}"`): void => {
    remarks.push({ text, error: (cause) => error(path, cause) });
  };
  const service = ['services', name];
  for (const key of Object.keys(written)) if (!MODELLED_KEYS.has(key)) note([...service, key]);
  for (const key of Object.keys(deploy)) if (key !== 'replicas') note([...service, 'deploy', key]);
  if (!/^(none|service:.*)$/.test(network_mode)) note([...service, 'network_mode']);
  if (!/^(root|\d+(:\d+)?)$/.test(user)) note([...service, 'user'], 'a "user" that is not a number');
  if (stopSignalOf(written) === undefined) note([...service, 'stop_signal'], `the signal "${stop_signal}"`);
  volumes.forEach(({ type, source = '', volume }, index) => {
    const here = [...service, 'volumes', index];
    if (!['bind', 'volume', 'tmpfs'].includes(type)) note(here, `a mount of type "${type}"`);
    if (volume?.subpath !== undefined) note([...here, 'volume', 'subpath']);
    for (const key of ['external', 'driver_opts'] as const) {
      if (type === 'volume' && model.volumes?.[source]?.[key]) note(['volumes', source, key]);
    }
  });
  return remarks;
}
