import type { SessionPlan } from '../../agent/protocol.ts';
import { monitorPlanOf } from '../points.ts';
import type { Harness } from './harness.ts';

/** All that the agent is told of the cluster, as plain data. */
export function sessionPlanOf({ options, testbed }: Harness, runtimeFaults: readonly string[]): SessionPlan {
  const { cluster, purpose, withPayloads } = options;
  const { links, clientLinks, addresses } = testbed.wiring;
  return {
    system: cluster.target.name,
    codec: cluster.target.codec.name,
    plugin: cluster.deployment.plugin,
    commands: cluster.deployment.settings.commands,
    timeouts: cluster.timeouts,
    keyspace: cluster.keyspace,
    members: cluster.members.map(({ name, client, peerKeys }) => ({
      node: name,
      address: addresses[name] ?? '',
      client: 'port' in client ? client : undefined,
      peerKeys,
    })),
    links,
    clientLinks,
    monitor: monitorPlanOf(cluster, links),
    withPayloads,
    hurriesStart: purpose === 'rounds' && cluster.members.every(({ isFounder }) => isFounder),
    runtimeFaults,
  };
}
