/** The Compose file that really runs: the user's, with an anchor for each service, the proxy, and nothing shared with the user. */
import { isIPv4 } from 'node:net';
import { anchorOf, isAnchored, PROXY_SERVICE, volumeCopyName } from '../deployment/isolation.ts';
import type { IsolationPlan } from '../deployment/isolation.ts';
import type { Instance, Member, Mount } from '../deployment/service.ts';
import { mapValues } from '../model/parsing/yaml-data.ts';
import type { ComposeNetwork, ComposeService } from './file/schema.ts';
import type { ComposeModel } from './project.ts';

/**
 * Unless a container has a resolver of its own, the engine may pass its queries on from the host's network, where
 * the run's firewall does not see them. This address is reserved for examples.
 */
const NO_RESOLVER = '192.0.2.1';

/** Docker refuses these on a container that joins another's network, so they move to the anchor. */
const NETWORK_KEYS = [
  'networks',
  'ports',
  'expose',
  'hostname',
  'domainname',
  'dns',
  'dns_opt',
  'dns_search',
  'extra_hosts',
  'mac_address',
];

/** Names become aliases, so that they cannot collide with the user's own containers. Profiles and scale are already applied. */
const REPLACED_KEYS = ['container_name', 'links', 'profiles', 'scale'];

/** These tie a container to the user's own, or tell tools that watch the engine to act on it, as its labels do. */
const OUTWARD_KEYS = ['external_links', 'cgroup_parent', 'label_file', 'annotations', 'develop'];

/** These would change the user's tags, or write to a cache of theirs. */
const OUTWARD_BUILD_KEYS = ['tags', 'pull', 'cache_to'];

export function deriveFile(model: ComposeModel, plan: IsolationPlan): string {
  const services: Record<string, ComposeService> = {};
  if (plan.proxy) services[PROXY_SERVICE] = proxyService(plan.proxy, plan);
  for (const instance of plan.instances) {
    const service = isolated(instance, model, plan);
    Object.assign(
      services,
      isAnchored(instance) ? anchored(instance, service, plan) : { [instance.name]: service },
    );
  }
  const derived = {
    ...without(model, ['x-conan', 'models']),
    name: plan.runId,
    services,
    networks: mapValues(model.networks ?? {}, (network) => privateNetwork(network ?? {}, model, plan)),
    volumes: mapValues(model.volumes ?? {}, (_, key) => ({
      name: volumeCopyName(plan.runId, key),
      external: true,
    })),
  };
  // The variables are filled in already, and Compose must not do it again.
  return JSON.stringify(derived, null, 2).replaceAll('$', () => '$$');
}

function toolService({ tools, labelsOf }: IsolationPlan): ComposeService {
  return {
    ...tools,
    pull_policy: 'never',
    command: ['sleep', 'infinity'],
    cap_add: ['NET_ADMIN'],
    labels: labelsOf(),
  };
}

/** Gives a container the addresses of the names in `reach`, and no other way to look up an outside name. */
function namesFor(
  { dns, extra_hosts = [] }: ComposeService,
  { destinations }: IsolationPlan,
): ComposeService {
  const own = extra_hosts.map((entry) => entry.replace(/[=:].*/, ''));
  const reached = destinations
    .filter(({ host }) => !isIPv4(host) && !own.includes(host))
    .flatMap(({ host, addresses }) => addresses.map((address) => `${host}:${address}`));
  return { dns: dns?.length ? dns : [NO_RESOLVER], extra_hosts: [...extra_hosts, ...new Set(reached)] };
}

function proxyService(proxy: NonNullable<IsolationPlan['proxy']>, plan: IsolationPlan): ComposeService {
  return {
    ...toolService(plan),
    ...namesFor({}, plan),
    networks: mapValues(Object.fromEntries(proxy.addressByNetwork), (ipv4_address) => ({ ipv4_address })),
    volumes: [...proxy.volumeByPath].map(([target, source]) => ({ type: 'volume', source, target })),
  };
}

function anchored(
  instance: Instance | Member,
  service: ComposeService,
  plan: IsolationPlan,
): Record<string, ComposeService> {
  const network = Object.entries(service).filter(([key]) => NETWORK_KEYS.includes(key));
  // Those with fixed addresses start first, or Docker might have handed these out already.
  const earlier = hasFixedAddress(instance) ? [] : plan.instances.filter(hasFixedAddress);
  return {
    [anchorOf(instance.name)]: {
      ...toolService(plan),
      ...Object.fromEntries(network),
      ...namesFor(service, plan),
      ...('peers' in instance && {
        sysctls: {
          'net.ipv4.conf.all.route_localnet': '1',
          ...('proxiedPort' in instance && { 'net.ipv4.ip_forward': '1' }),
        },
      }),
      depends_on: Object.fromEntries(
        earlier.map(({ name }) => [anchorOf(name), { condition: 'service_started' }]),
      ),
    },
    [instance.name]: {
      ...without(service, NETWORK_KEYS),
      network_mode: `service:${anchorOf(instance.name)}`,
    },
  };
}

function hasFixedAddress({ service }: Instance): boolean {
  return service.interfaces.some(({ fixedAddress }) => fixedAddress);
}

/** One replica as it is described, on top of the keys that are not, with our labels and its names as aliases. */
function isolated(
  { name, service, namesByNetwork }: Instance,
  model: ComposeModel,
  plan: IsolationPlan,
): ComposeService {
  const written = model.services[service.name] ?? {};
  return {
    ...without(written, [...REPLACED_KEYS, ...OUTWARD_KEYS]),
    ...referencesOf(written, plan),
    ...imageOf(written, model, plan),
    ...mountKeysOf(service.mounts),
    entrypoint: service.entrypoint,
    command: service.command,
    // A variable with no value unsets the image's.
    environment: { ...written.environment, ...service.environment },
    labels: plan.labelsOf(name),
    deploy: written.deploy && without(written.deploy, ['replicas', 'labels']),
    // Output is read back through the engine, and another driver might ship it elsewhere.
    logging: { driver: 'json-file' },
    networks:
      written.networks &&
      mapValues(written.networks, (link, key) => ({ ...link, aliases: namesByNetwork.get(key) })),
    ports: plan.publishesPorts ? written.ports : undefined,
  };
}

/** Each mount goes back under the key that it came from, with the options that it had there. */
function mountKeysOf(mounts: readonly Mount[]): ComposeService {
  return {
    configs: mounts.filter(({ type }) => type === 'config').map(({ written }) => written),
    tmpfs: mounts.flatMap(({ written }) => (typeof written === 'string' ? written : [])),
    volumes: mounts.flatMap(({ written, type, source, target, isReadOnly }) =>
      type === 'config' || typeof written === 'string'
        ? []
        : { ...written, type, source, target, read_only: isReadOnly },
    ),
  };
}

/** The keys that name other services. Each replica is a service of its own here, and its network is its anchor's. */
function referencesOf(service: ComposeService, { instances }: IsolationPlan): ComposeService {
  const replicasOf = (name: string): Instance[] => instances.filter((each) => each.service.name === name);
  const firstOf = (name: string): string => replicasOf(name)[0]?.name ?? name;
  const networkOf = (name: string): string =>
    replicasOf(name).some(isAnchored) ? anchorOf(firstOf(name)) : firstOf(name);
  const dependencies = Object.entries(service.depends_on ?? {}).flatMap(([other, condition]) =>
    replicasOf(other).map(({ name }) => [name, condition] as const),
  );
  const joined = /(?<=^service:).*/;
  return {
    depends_on: Object.fromEntries(dependencies),
    network_mode: service.network_mode?.replace(joined, networkOf),
    pid: service.pid?.replace(joined, firstOf),
    ipc: service.ipc?.replace(joined, firstOf),
    volumes_from: service.volumes_from?.map((source) => source.replace(/^[^:]+/, firstOf)),
  };
}

/** The user's tags never change: one that exists is never pulled, and what is built gets our name and goes with the run. */
function imageOf(
  { image, build, pull_policy }: ComposeService,
  model: ComposeModel,
  { runId, labelsOf, presentImages }: IsolationPlan,
): ComposeService {
  const ownBuild = build && { ...without(build, OUTWARD_BUILD_KEYS), labels: labelsOf() };
  if (image === undefined) return { build: ownBuild };
  const isPresent = presentImages.includes(image);
  const number = Object.values(model.services).findIndex(
    (other) => other.image === image && other.build && (other.pull_policy === 'build' || !isPresent),
  );
  if (number >= 0) return { image: `${runId}-image-${number}`, pull_policy: 'never', build: ownBuild };
  return { build: undefined, pull_policy: isPresent || pull_policy === 'never' ? 'never' : 'missing' };
}

/** Even an external network is swapped for our own: our aliases on it would take over the names of a running cluster. */
function privateNetwork(network: ComposeNetwork, model: ComposeModel, plan: IsolationPlan): object {
  return {
    ...without(network, ['name', 'external', 'driver', 'driver_opts']),
    ipam: network.ipam && { config: network.ipam.config },
    labels: plan.labelsOf(),
    ...(needsNoGateway(model, plan) && {
      internal: true,
      driver_opts: { 'com.docker.network.bridge.inhibit_ipv4': 'true' },
    }),
  };
}

/** A service that manages its own firewall may flush our rules, so the gateway goes too, unless something has to pass it. */
function needsNoGateway(model: ComposeModel, { destinations, publishesPorts }: IsolationPlan): boolean {
  const services = Object.values(model.services);
  const isNeeded = destinations.length > 0 || (publishesPorts && services.some(({ ports }) => ports?.length));
  return !isNeeded && services.some(({ cap_add }) => cap_add?.some((name) => /NET_ADMIN$/i.test(name)));
}

function without(object: object, keys: readonly string[]): Record<string, unknown> {
  return Object.fromEntries(Object.entries(object).filter(([key]) => !keys.includes(key)));
}
