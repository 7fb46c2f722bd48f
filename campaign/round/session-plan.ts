import type { SessionPlan } from '../../agent/protocol.ts';
import type { Member } from '../../deployment/service.ts';
import type { Link } from '../../model/cluster.ts';
import { monitorPlanOf } from '../points.ts';
import { pollsStatus } from '../roles.ts';
import type { Harness } from './harness.ts';

/** All that the agent is told of the cluster, as plain data. */
export function sessionPlanOf({ options, testbed }: Harness, runtimeFaults: readonly string[]): SessionPlan {
  const { cluster, purpose, withPayloads } = options;
  const { links, clientLinks, addresses } = testbed.wiring;
  const named = cluster.members.map((member) => ({ node: member.name, hosts: hostsOf(member, links) }));
  return {
    system: cluster.target.name,
    // The codec may have been found from the traffic, and not named.
    targetSettings: { codec: cluster.target.codec.name, http: cluster.deployment.settings.http },
    plugin: cluster.deployment.plugin,
    grpc: cluster.deployment.grpc,
    commands: cluster.deployment.settings.commands,
    timeouts: cluster.timeouts,
    keyspace: cluster.keyspace,
    members: cluster.members.map(({ name, client, peerKeys }) => ({
      node: name,
      address: addresses[name] ?? '',
      hosts: named.flatMap(({ node, hosts }) => (node === name ? [name, ...hosts] : [])),
      client: 'port' in client ? { ...client, others: named.filter(({ node }) => node !== name) } : undefined,
      peerKeys,
    })),
    links,
    clientLinks,
    monitor: monitorPlanOf(cluster, links),
    pollsStatus: pollsStatus(cluster),
    withPayloads,
    hurriesStart: purpose === 'rounds' && cluster.members.every(({ isFounder }) => isFounder),
    runtimeFaults,
  };
}

/** Every name and address of a member. A container also answers to NAME.NETWORK. */
function hostsOf({ name, namesByNetwork }: Member, links: readonly Link[]): string[] {
  const names = [...namesByNetwork].flatMap(([network, own]) =>
    own.flatMap((each) => [each, `${each}.${network}`]),
  );
  const addresses = links.filter(({ listener }) => listener === name).map(({ peer }) => peer.address);
  return [...new Set([...names, ...addresses])];
}
