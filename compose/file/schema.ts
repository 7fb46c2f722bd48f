/** One Compose file. The keys that we act on are read in full; the others are only known by name. */
import { z } from 'zod';
import { DURATION_HINT, parseDuration } from '../../model/parsing/duration.ts';
import { flag, integer, mapping, oneOf, scalar, text } from '../../model/parsing/schemas.ts';
import { isMapping } from './merge.ts';
import { assignments, extraHosts, hostPath, listOf, mount, ports, words } from './short-forms.ts';
import type { ComposeMount } from './short-forms.ts';

const OTHER_SERVICE_KEYS = `annotations attach blkio_config build cap_drop cgroup cgroup_parent configs cpu_count
  cpu_percent cpu_period cpu_quota cpu_rt_period cpu_rt_runtime cpu_shares cpus cpuset credential_spec develop
  device_cgroup_rules devices dns_opt dns_search domainname expose external_links gpus group_add init ipc
  isolation label_file logging mac_address mem_limit mem_reservation mem_swappiness memswap_limit models oom_kill_disable
  oom_score_adj pid pids_limit platform post_start pre_start pre_stop privileged provider pull_policy
  pull_refresh_after read_only runtime secrets security_opt shm_size stdin_open storage_opt sysctls tty ulimits use_api_socket userns_mode
  uts`;

type Section<Shape extends z.ZodRawShape> = Partial<z.infer<z.ZodObject<Shape>>>;

/** A mapping with optional keys, which also takes the `others` and, as everywhere in Compose, ignores `x-` keys. */
function section<Shape extends z.ZodRawShape>(shape: Shape, others = ''): z.ZodType<Section<Shape>> {
  const unread = Object.fromEntries((others.match(/\S+/g) ?? []).map((key) => [key, z.unknown()]));
  const withoutExtensions = (input: unknown): unknown =>
    isMapping(input)
      ? Object.fromEntries(Object.entries(input).filter(([key]) => !key.startsWith('x-')))
      : (input ?? {});
  const schema = z.preprocess(withoutExtensions, mapping({ ...unread, ...shape }).partial());
  return schema as z.ZodType<Section<Shape>>;
}

/** Names reach file paths and hosts files, so they hold nothing that could be syntax there. */
const NAME = /^\w[\w.-]*$/;
const NAME_HINT = 'a name of letters, digits, ".", "_" and "-"';
const name = scalar(NAME_HINT, (typed) => (NAME.test(typed) ? typed : undefined));

function named<Value>(value: z.ZodType<Value>): z.ZodType<Record<string, Value>> {
  const error = (issue: z.core.$ZodRawIssue): string | undefined =>
    issue.code === 'invalid_key' ? `expected ${NAME_HINT}` : undefined;
  return z.preprocess((input) => input ?? {}, z.record(z.string().regex(NAME), value, { error }));
}

/** Lets a list of names stand for a mapping with nothing under each. */
function namesAsKeys(input: unknown): unknown {
  return Array.isArray(input) ? Object.fromEntries(input.map((key) => [String(key), null])) : input;
}

const durationText = scalar(DURATION_HINT, (typed) =>
  parseDuration(typed) === undefined ? undefined : typed,
);
const count = integer(0, 1000);

const healthcheck = section(
  {
    test: z.preprocess((test) => (typeof test === 'string' ? ['CMD-SHELL', test] : test), z.array(text)),
    interval: durationText,
    timeout: durationText,
    start_period: durationText,
    retries: integer(0, 1_000_000),
    disable: flag,
  },
  'start_interval',
);

const dependency = section(
  {
    condition: oneOf('condition', ['service_started', 'service_healthy', 'service_completed_successfully']),
    required: flag,
  },
  'restart',
).transform((settings) => ({ condition: 'service_started', ...settings }));

const attachment = section(
  { aliases: z.array(name).readonly(), ipv4_address: z.ipv4({ error: 'expected an IPv4 address' }) },
  'ipv6_address link_local_ips mac_address driver_opts priority gw_priority interface_name',
);

const plainKeys = {
  image: text,
  entrypoint: words,
  command: words,
  environment: assignments,
  hostname: name,
  container_name: name,
  working_dir: text,
  user: text,
  restart: text,
  stop_signal: text,
  stop_grace_period: durationText,
  network_mode: text,
  links: z.array(text),
  dns: listOf(text),
  extra_hosts: extraHosts,
  ports: z.array(ports).transform((items) => items.flat()),
  volumes_from: z.array(text),
  tmpfs: listOf(text),
  cap_add: z.array(text),
  depends_on: z.preprocess(namesAsKeys, named(dependency)),
  healthcheck,
  labels: assignments,
  profiles: z.array(text),
  scale: count,
  deploy: section(
    { replicas: count },
    'mode endpoint_mode labels placement resources restart_policy rollback_config update_config',
  ),
};

/** A service as `docker compose config` prints it, and as our own reader gives it. */
export interface ComposeService extends Readonly<Section<typeof plainKeys>> {
  readonly networks?: Readonly<Record<string, z.infer<typeof attachment> | null>>;
  readonly volumes?: readonly ComposeMount[];
  readonly build?: object;
  readonly pid?: string;
  readonly ipc?: string;
  readonly [other: string]: unknown;
}

export type WrittenService = ComposeService & {
  readonly env_file?: readonly { readonly path: string; readonly required: boolean }[];
  readonly extends?: { readonly service: string; readonly file?: string };
};

export interface Inclusion {
  readonly path: readonly string[];
  readonly project_directory?: string;
  readonly env_file?: readonly string[];
}

function pathFrom(folder: string): z.ZodType<string> {
  return text.transform((path) => hostPath(folder, path));
}

/** Lets text stand for a mapping with that one key. */
function orJust<Value>(key: string, long: z.ZodType<Value>): z.ZodType<Value> {
  return z.preprocess((input) => (typeof input === 'string' ? { [key]: input } : input), long);
}

function service(folder: string): z.ZodType<WrittenService> {
  const envFile = orJust('path', z.object({ path: pathFrom(folder), required: flag.default(true) }));
  return section(
    {
      extends: orJust('service', mapping({ service: text, file: pathFrom(folder).optional() })),
      env_file: listOf(envFile),
      networks: z.preprocess(namesAsKeys, named(attachment)),
      volumes: z.array(mount(folder)),
      ...plainKeys,
    },
    OTHER_SERVICE_KEYS,
  );
}

const network = section(
  {
    name: text,
    external: z.unknown(),
    driver: text,
    enable_ipv6: flag,
    ipam: section(
      { config: z.array(section({ subnet: text, gateway: text }, 'ip_range aux_addresses')) },
      'driver options',
    ),
  },
  'internal attachable driver_opts enable_ipv4 labels',
);

const volume = section(
  { name: text, external: z.unknown(), driver_opts: z.record(z.string(), text) },
  'driver labels',
);

export type ComposeNetwork = z.infer<typeof network>;
export type ComposeVolume = z.infer<typeof volume>;

export interface WrittenFile {
  readonly name?: string;
  readonly include?: readonly Inclusion[];
  readonly 'x-conan'?: unknown;
  readonly services?: Readonly<Record<string, WrittenService>>;
  readonly networks?: Readonly<Record<string, ComposeNetwork>>;
  readonly volumes?: Readonly<Record<string, ComposeVolume>>;
}

/** Relative paths are resolved from `folder`. */
export function composeFileSchema(folder: string): z.ZodType<WrittenFile> {
  const path = pathFrom(folder);
  const inclusion = mapping({
    path: listOf(path),
    project_directory: path.optional(),
    env_file: listOf(path).optional(),
  });
  return section(
    {
      name: text,
      include: z.array(orJust('path', inclusion)),
      services: named(service(folder)),
      networks: named(network),
      volumes: named(volume),
    },
    'version configs secrets models',
  );
}
