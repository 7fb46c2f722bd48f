/** The Compose file that really runs: the user's, with an anchor for each member, the proxy, and nothing shared with the user. */
import type { BindCopies } from '../bind-copies.ts';
import type { Cast, Member } from '../cluster.ts';
import type { Instance } from '../instances.ts';
import type { ComposeModel, Network, Service } from '../project.ts';
import { Subnet } from '../subnet.ts';
import type { Owner } from '../workspace.ts';
import { TOOLS_IMAGE } from './image.ts';
import { INSTANCE_LABEL, labelsOf } from './labels.ts';

export const PROXY_SERVICE = 'conan-proxy';

/** A tmpfs is emptied when its last user stops, as at a member's restart. So the proxy keeps each mounted here. */
export const MEMORY_FOLDER = '/memory';

export function anchorOf(member: string): string {
  return `conan-anchor-${member}`;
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

/** Names become aliases, so that they cannot collide with the user's own containers. Profiles are already applied. */
const REPLACED_KEYS = ['container_name', 'links', 'profiles'];

export interface Derivation {
  readonly cluster: Cast;
  readonly owner: Owner;
  readonly bindCopies: BindCopies;
  /** The keys of the volumes that lie in memory. */
  readonly inMemory: readonly string[];
  readonly publishesPorts: boolean;
  /** The tags that Compose would build, rather than use as they are. */
  readonly imagesToBuild: readonly string[];
}

export function deriveModel(derivation: Derivation): ComposeModel {
  const { cluster, owner } = derivation;
  const { model } = cluster.project;
  const services: Record<string, Service> = { [PROXY_SERVICE]: proxyService(derivation) };
  for (const member of cluster.members) Object.assign(services, anchored(member, derivation));
  for (const other of cluster.others) {
    services[other.serviceName] = isolated(other, other.serviceName, derivation);
  }
  return {
    ...without(model, ['x-conan']),
    name: owner.id,
    services,
    networks: mapValues(model.networks ?? {}, (network) => privateNetwork(network ?? {}, owner)),
    volumes: mapValues(model.volumes ?? {}, (_, key) => ({
      name: volumeCopyName(owner, key),
      external: true,
    })),
  };
}

function toolService(owner: Owner): Service {
  return {
    image: TOOLS_IMAGE,
    pull_policy: 'never',
    command: ['sleep', 'infinity'],
    cap_add: ['NET_ADMIN'],
    labels: labelsOf(owner),
  };
}

function proxyService({ cluster, owner, inMemory }: Derivation): Service {
  const networks = [...new Set(cluster.members.flatMap(({ namesByNetwork }) => [...namesByNetwork.keys()]))];
  // Docker hands out low addresses first, and might give the proxy one that a later service has fixed.
  const attachments = networks.map(
    (name) => [name, { ipv4_address: Subnet.of(cluster.project.model, name)?.take('highest') }] as const,
  );
  const volumes = inMemory.map((key) => ({ type: 'volume', source: key, target: `${MEMORY_FOLDER}/${key}` }));
  return { ...toolService(owner), networks: Object.fromEntries(attachments), volumes };
}

function anchored(member: Member, derivation: Derivation): Record<string, Service> {
  const service = isolated(member, member.name, derivation);
  const network = Object.entries(service).filter(([key]) => NETWORK_KEYS.includes(key));
  return {
    [anchorOf(member.name)]: {
      ...toolService(derivation.owner),
      ...Object.fromEntries(network),
      ...(member.proxiedPort !== undefined && { sysctls: { 'net.ipv4.ip_forward': '1' } }),
    },
    [member.name]: {
      ...without(service, [...NETWORK_KEYS, 'scale']),
      network_mode: `service:${anchorOf(member.name)}`,
      deploy: service.deploy && without(service.deploy, ['replicas']),
    },
  };
}

/** A service as written, but with our labels, its names as aliases, and copies in place of the user's data. */
function isolated({ service, namesByNetwork }: Instance, name: string, derivation: Derivation): Service {
  const { cluster, owner, bindCopies, publishesPorts } = derivation;
  const membersOf = (serviceName: string): string[] =>
    cluster.members.filter((member) => member.serviceName === serviceName).map((member) => member.name);
  const dependencies = Object.entries(service.depends_on ?? {}).flatMap(([other, condition]) =>
    (membersOf(other).length > 0 ? membersOf(other) : [other]).map((each) => [each, condition] as const),
  );
  const [hostMember] = membersOf(service.network_mode?.replace(/^service:/, '') ?? '');
  const isMember = cluster.members.some((member) => member.name === name);
  return {
    ...without(service, REPLACED_KEYS),
    labels: { ...service.labels, ...labelsOf(owner), [INSTANCE_LABEL]: name },
    ...imageOf(service, derivation),
    // Output is read back through the engine, which not every log driver allows.
    logging: { driver: 'json-file' },
    depends_on: Object.fromEntries(dependencies),
    network_mode: hostMember === undefined ? service.network_mode : `service:${anchorOf(hostMember)}`,
    networks:
      service.networks &&
      mapValues(service.networks, (link, key) => ({ ...link, aliases: namesByNetwork.get(key) })),
    ports: publishesPorts ? service.ports : undefined,
    tmpfs: isMember ? undefined : service.tmpfs,
    volumes: bindCopies.mountsOf(service, { keepsTmpfs: !isMember }),
  };
}

/** An image that has to be built gets our name and our label, so that it goes with the run and replaces no tag. */
function imageOf({ image, build }: Service, { owner, imagesToBuild }: Derivation): Service {
  const number = imagesToBuild.indexOf(image ?? '');
  if (image !== undefined && number < 0) return { build: undefined };
  return {
    ...(image !== undefined && { image: `${owner.id}-image-${number}`, pull_policy: 'never' }),
    build: build ? { ...build, labels: labelsOf(owner) } : undefined,
  };
}

/** Even an external network is swapped for our own: our aliases on it would take over the names of a running cluster. */
function privateNetwork(network: Network, owner: Owner): Network {
  return { ...without(network, ['name', 'external', 'driver', 'driver_opts']), labels: labelsOf(owner) };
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
