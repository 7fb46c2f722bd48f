/** The Compose file that really runs: the user's, with an anchor for each service, the proxy, and nothing shared with the user. */
import { isIPv4 } from 'node:net';
import type { BindCopies } from '../../data/bind-copies.ts';
import type { ServiceSet, Member } from '../../../compose/cluster/detect.ts';
import type { Instance } from '../../../compose/cluster/instances.ts';
import type { ComposeModel, Network, Service } from '../../../compose/project.ts';
import { Subnet } from '../../network/subnet.ts';
import type { Owner } from '../../host/workspace.ts';
import type { ResolvedDestination } from './destinations.ts';
import { TOOLS_IMAGE } from './image.ts';
import { INSTANCE_LABEL, labelsOf } from '../engine/labels.ts';

export const PROXY_SERVICE = 'conan-proxy';

/** A tmpfs is emptied when its last user stops, as at a member's restart. So the proxy keeps each mounted here. */
export const MEMORY_FOLDER = '/memory';

/**
 * Unless a container has a resolver of its own, the engine may pass its queries on from the host's network, where
 * the fence does not see them. This address is reserved for examples.
 */
const NO_RESOLVER = '192.0.2.1';

export function anchorOf(instance: string): string {
  return `conan-anchor-${instance}`;
}

/** The instances with a network of their own. The others have none, or are in one of these. */
export function anchoredIn({ members, others }: ServiceSet): Instance[] {
  return [...members, ...others].filter(({ service }) => service.network_mode === undefined);
}

export function volumeCopyName(owner: Owner, volume: string): string {
  return `${owner.id}_${volume}`;
}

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

/** These move the user's tags, or write to a cache of theirs. */
const OUTWARD_BUILD_KEYS = ['tags', 'pull', 'cache_to'];

export interface Derivation {
  readonly cluster: ServiceSet;
  readonly owner: Owner;
  readonly bindCopies: BindCopies;
  /** The keys of the volumes that lie in memory. */
  readonly inMemory: readonly string[];
  readonly publishesPorts: boolean;
  readonly destinations: readonly ResolvedDestination[];
  /** The platform of our own image, which DOCKER_DEFAULT_PLATFORM must not override. */
  readonly toolsPlatform: string;
  /** The services' tags that the engine has already. */
  readonly presentImages: readonly string[];
}

export function deriveModel(derivation: Derivation): ComposeModel {
  const { cluster, owner } = derivation;
  const { model } = cluster.project;
  const services: Record<string, Service> = {};
  if (cluster.members.length > 0) services[PROXY_SERVICE] = proxyService(derivation);
  for (const instance of [...cluster.members, ...cluster.others]) {
    const service = isolated(instance, derivation);
    const isAnchored = anchoredIn(cluster).includes(instance);
    Object.assign(
      services,
      isAnchored ? anchored(instance, service, derivation) : { [instance.name]: service },
    );
  }
  return {
    ...without(model, ['x-conan', 'models']),
    name: owner.id,
    services,
    networks: mapValues(model.networks ?? {}, (network) => privateNetwork(network ?? {}, derivation)),
    volumes: mapValues(model.volumes ?? {}, (_, key) => ({
      name: volumeCopyName(owner, key),
      external: true,
    })),
  };
}

function toolService({ owner, toolsPlatform }: Derivation): Service {
  return {
    image: TOOLS_IMAGE,
    platform: toolsPlatform,
    pull_policy: 'never',
    command: ['sleep', 'infinity'],
    cap_add: ['NET_ADMIN'],
    labels: labelsOf(owner),
  };
}

/** Gives a container the addresses of the names in `reach`, and no other way to look up an outside name. */
function namesFor({ dns, extra_hosts = [] }: Service, { destinations }: Derivation): Service {
  const own = extra_hosts.map((entry) => entry.replace(/[=:].*/, ''));
  const reached = destinations
    .filter(({ host }) => !isIPv4(host) && !own.includes(host))
    .flatMap(({ host, addresses }) => addresses.map((address) => `${host}:${address}`));
  return { dns: dns?.length ? dns : [NO_RESOLVER], extra_hosts: [...extra_hosts, ...new Set(reached)] };
}

function proxyService(derivation: Derivation): Service {
  const { cluster, inMemory } = derivation;
  const networks = [...new Set(cluster.members.flatMap(({ namesByNetwork }) => [...namesByNetwork.keys()]))];
  // Docker hands out low addresses first, and might give the proxy one that an anchor has fixed.
  const attachments = networks.map(
    (name) => [name, { ipv4_address: Subnet.of(cluster.project.model, name)?.take('highest') }] as const,
  );
  const volumes = inMemory.map((key) => ({ type: 'volume', source: key, target: `${MEMORY_FOLDER}/${key}` }));
  return {
    ...toolService(derivation),
    ...namesFor({}, derivation),
    networks: Object.fromEntries(attachments),
    volumes,
  };
}

function anchored(
  instance: Instance | Member,
  service: Service,
  derivation: Derivation,
): Record<string, Service> {
  const network = Object.entries(service).filter(([key]) => NETWORK_KEYS.includes(key));
  // Those with fixed addresses start first, or Docker might have handed these out already.
  const earlier = hasFixedAddress(instance) ? [] : anchoredIn(derivation.cluster).filter(hasFixedAddress);
  return {
    [anchorOf(instance.name)]: {
      ...toolService(derivation),
      ...Object.fromEntries(network),
      ...namesFor(service, derivation),
      ...('proxiedPort' in instance && { sysctls: { 'net.ipv4.ip_forward': '1' } }),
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
  return Object.values(service.networks ?? {}).some((attachment) => attachment?.ipv4_address);
}

/** One replica of a service as written, but with our labels, its names as aliases, and copies in place of the user's data. */
function isolated({ name, service, namesByNetwork }: Instance, derivation: Derivation): Service {
  const { cluster, owner, bindCopies, publishesPorts } = derivation;
  const isMember = cluster.members.some((member) => member.name === name);
  return {
    ...without(service, [...REPLACED_KEYS, ...OUTWARD_KEYS]),
    ...referencesOf(service, cluster),
    ...imageOf(service, derivation),
    labels: { ...labelsOf(owner), [INSTANCE_LABEL]: name },
    deploy: service.deploy && without(service.deploy, ['replicas', 'labels']),
    // Output is read back through the engine, and another driver might ship it elsewhere.
    logging: { driver: 'json-file' },
    networks:
      service.networks &&
      mapValues(service.networks, (link, key) => ({ ...link, aliases: namesByNetwork.get(key) })),
    ports: publishesPorts ? service.ports : undefined,
    tmpfs: isMember ? undefined : service.tmpfs,
    volumes: bindCopies.mountsOf(service, { keepsTmpfs: !isMember }),
  };
}

/** The keys that name other services. Each replica is a service of its own here, and its network is its anchor's. */
function referencesOf(service: Service, cluster: ServiceSet): Service {
  const replicasOf = (name: string): Instance[] =>
    [...cluster.members, ...cluster.others].filter(({ serviceName }) => serviceName === name);
  const firstOf = (name: string): string => replicasOf(name)[0]?.name ?? name;
  const networkOf = (name: string): string =>
    anchoredIn(cluster).some(({ serviceName }) => serviceName === name)
      ? anchorOf(firstOf(name))
      : firstOf(name);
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

/** No tag of the user's moves: one that exists is never pulled, and what is built gets our name and goes with the run. */
function imageOf(
  { image, build, pull_policy }: Service,
  { cluster, owner, presentImages }: Derivation,
): Service {
  const ownBuild = build && { ...without(build, OUTWARD_BUILD_KEYS), labels: labelsOf(owner) };
  if (image === undefined) return { build: ownBuild };
  const isPresent = presentImages.includes(image);
  const number = Object.values(cluster.project.model.services).findIndex(
    (other) => other.image === image && other.build && (other.pull_policy === 'build' || !isPresent),
  );
  if (number >= 0) return { image: `${owner.id}-image-${number}`, pull_policy: 'never', build: ownBuild };
  return { build: undefined, pull_policy: isPresent || pull_policy === 'never' ? 'never' : 'missing' };
}

/** Even an external network is swapped for our own: our aliases on it would take over the names of a running cluster. */
function privateNetwork(network: Network, derivation: Derivation): Network {
  return {
    ...without(network, ['name', 'external', 'driver', 'driver_opts']),
    ipam: network.ipam && { config: network.ipam.config },
    labels: labelsOf(derivation.owner),
    ...(needsNoGateway(derivation) && {
      internal: true,
      driver_opts: { 'com.docker.network.bridge.inhibit_ipv4': 'true' },
    }),
  };
}

/** A service that manages its own firewall may flush the fence, so the gateway goes too, unless something has to pass it. */
function needsNoGateway({ cluster, destinations, publishesPorts }: Derivation): boolean {
  const services = Object.values(cluster.project.model.services);
  const isNeeded = destinations.length > 0 || (publishesPorts && services.some(({ ports }) => ports?.length));
  return !isNeeded && services.some(({ cap_add }) => cap_add?.some((name) => /NET_ADMIN$/i.test(name)));
}

function without(object: object, keys: readonly string[]): Record<string, unknown> {
  return Object.fromEntries(Object.entries(object).filter(([key]) => !keys.includes(key)));
}

function mapValues<From, To>(
  record: Readonly<Record<string, From>>,
  map: (value: From, key: string) => To,
): Record<string, To> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, map(value, key)]));
}
