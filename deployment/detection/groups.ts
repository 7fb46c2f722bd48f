/** Tells apart the clusters that one system's servers form, by whom each is told to join. */
import { LOOPBACK } from '../../targets/common/loopback.ts';
import type { Membership } from '../../targets/target.ts';
import { answersTo, type Instance, type Recognised } from '../service.ts';
import type { Recognition } from './recognition.ts';

export type Server = Instance & Recognised;
export type Group = readonly Server[];

export function serversOf({ members }: Recognition, instances: readonly Instance[]): Server[] {
  return instances.flatMap((instance) => {
    const settings = members.get(instance.name);
    return settings ? { ...instance, ...settings } : [];
  });
}

/** The groups of servers whose settings name one another. */
export function linkedGroups(servers: Group): Group[] {
  return connected(servers, (one, other) => areLinked(one, other, servers));
}

/** The linked groups, with the servers that do not show whom they join put where they most likely belong. */
export function likelyGroups(servers: Group): Group[] {
  return connected(servers, inOneDatacenter).flatMap((local) => {
    // A job, or the image, may join them.
    if (!local.some(hasSeeds)) return [local];
    const groups = linkedGroups(local);
    const unplaced = groups.flatMap((group) =>
      group.length === 1 && !hasOnlyKnownSeeds(group, local) ? group : [],
    );
    if (unplaced.length === 0) return groups;
    const settled = groups.filter((group) => !group.some((server) => unplaced.includes(server)));
    const clusters = settled.filter((group) => group.length > 1);
    const [only, another] = clusters.length > 0 ? clusters : settled;
    const joinsOnly = only && !another && !unplaced.some(({ isFounder }) => isFounder);
    return joinsOnly
      ? settled.map((group) => (group === only ? [...only, ...unplaced] : group))
      : [...settled, unplaced];
  });
}

/** Whether its settings leave no doubt that it is a cluster apart from the other servers. */
export function isClosed(group: Group, servers: Group): boolean {
  return group.some(hasSeeds) && hasOnlyKnownSeeds(group, servers);
}

/** Whether a server is told to join this instance on a peer port, which rules out clients and gossip-only agents. */
export function listsAsPeer(server: Server, other: Instance): boolean {
  return (server.membership?.seeds ?? []).some(
    (seed) => reaches(server, seed, other) && server.peers.some(({ port }) => port === addressOf(seed).port),
  );
}

function areLinked(one: Server, other: Server, servers: Group): boolean {
  if (!inOneDatacenter(one, other)) return false;
  const { seeds = [], discovery }: Membership = one.membership ?? {};
  if (seeds.some((seed) => reaches(one, seed, other))) return true;
  if (![...one.namesByNetwork.keys()].some((network) => other.namesByNetwork.has(network))) return false;
  // They may also meet at a third party, such as a load balancer.
  const isShared = (seed: string): boolean =>
    other.membership?.seeds?.includes(seed) === true && !servers.some((each) => reaches(one, seed, each));
  return seeds.some(isShared) || (discovery !== undefined && discovery === other.membership?.discovery);
}

function inOneDatacenter(one: Server, other: Server): boolean {
  return one.membership?.datacenter === other.membership?.datacenter;
}

function hasSeeds({ membership }: Server): boolean {
  return membership?.discovery !== undefined || (membership?.seeds ?? []).length > 0;
}

/** Whether every one of them says whom it joins, and those are servers that we know. */
export function hasOnlyKnownSeeds(group: Group, servers: Group): boolean {
  return group.every((server) => {
    const { seeds, discovery }: Membership = server.membership ?? {};
    if (discovery !== undefined) return group.length > 1;
    return seeds?.every((seed) => servers.some((other) => reaches(server, seed, other)));
  });
}

/** A name means something only on the dialer's own networks. */
function reaches(dialer: Instance, seed: string, listener: Instance): boolean {
  const { host } = addressOf(seed);
  if (LOOPBACK.test(host)) return dialer.name === listener.name;
  const isItsName = `${host}.`.startsWith(`${listener.name.toLowerCase()}.`);
  return [...dialer.namesByNetwork.keys()].some(
    (network) => listener.namesByNetwork.has(network) && (isItsName || answersTo(listener, host, network)),
  );
}

function addressOf(seed: string): { host: string; port: number } {
  const [, host = '', port] = /^(?:\w+:\/\/)?(.*?)(?::(\d+))?\/?$/s.exec(seed.trim()) ?? [];
  return { host: host.toLowerCase(), port: Number(port) };
}

/** The connected components, in the order of the file. */
function connected(servers: Group, isEdge: (one: Server, other: Server) => boolean): Group[] {
  const groups: Group[] = [];
  for (const first of servers) {
    if (groups.some((group) => group.includes(first))) continue;
    const found = new Set([first]);
    for (const one of found) {
      for (const other of servers) if (isEdge(one, other) || isEdge(other, one)) found.add(other);
    }
    groups.push(servers.filter((server) => found.has(server)));
  }
  return groups;
}
