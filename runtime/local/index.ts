/** The runtime that needs no Docker and no root: this machine's own programs, each in namespaces of its own. */
import { instancesOf } from '../../deployment/deployment.ts';
import type { Cluster } from '../../deployment/deployment.ts';
import { announceReach } from '../confinement.ts';
import { withMonitorAddress } from '../network/monitor-address.ts';
import { interceptionRules, wire } from '../network/wiring.ts';
import type { Addresses } from '../network/wiring.ts';
import type { Runtime, Testbed, TestbedOptions } from '../runtime.ts';
import { planNetworks } from './addresses.ts';
import { digestOf, hostPathOfProgram, programOf } from './host-program.ts';
import { publishPorts } from './publish.ts';
import { Sandbox } from './sandbox.ts';
import { checkMachine, checkPublishable, checkSupported } from './support.ts';
import { LocalTestbed } from './testbed.ts';

function check(cluster: Cluster): void {
  checkSupported(cluster);
  planNetworks(instancesOf(cluster));
  checkMachine();
}

async function prepare(cluster: Cluster, options: TestbedOptions): Promise<Testbed> {
  const { workspace, logger } = options;
  if (options.publishesPorts) checkPublishable(cluster.deployment);
  const instances = instancesOf(cluster);
  const substitutions = cluster.members.map(
    (member) => `${programOf(member, cluster)} in place of ${member.service.image ?? 'an image'}`,
  );
  for (const substitution of new Set(substitutions)) logger.info(`running ${substitution}`);
  announceReach(cluster.deployment, logger);
  logger.info('system faults are the built-in ones');

  const networks = planNetworks(instances);
  const addressesOf = (instance: string): Addresses =>
    new Map(
      networks.flatMap(({ name, addressByInstance }) => {
        const address = addressByInstance.get(instance);
        return address === undefined ? [] : [[name, address]];
      }),
    );
  const wiring = wire(
    cluster.members,
    addressesOf,
    new Map(networks.map(({ name, proxyAddress }) => [name, proxyAddress])),
  );

  const sandbox = await Sandbox.create(workspace);
  const agent = sandbox.launch([process.execPath, options.agentScript]);
  await sandbox.buildNetworks(
    instances.map(({ name }) => name),
    networks,
    wiring.clientLinks.map(({ node }) => node),
  );
  await Promise.all(cluster.members.map(({ name }) => sandbox.nft(name, interceptionRules(name, wiring))));
  if (options.publishesPorts) {
    const publications = instances.flatMap(({ name, service }) => {
      const [address] = addressesOf(name).values();
      return address === undefined ? [] : service.ports.map((port) => ({ ...port, instance: name, address }));
    });
    await publishPorts(publications, sandbox, options);
  }
  if (options.isInMemory) await sandbox.mountMemory(workspace.path('memory'));
  return new LocalTestbed(wiring, agent, {
    cluster,
    instances: instances.map((instance) => withMonitorAddress(instance, wiring.links)),
    networks,
    sandbox,
    dataFolder: workspace.path('data'),
    freshFolder: workspace.path(options.isInMemory ? 'memory/data' : 'data'),
  });
}

export const localRuntime: Runtime = {
  name: 'local',
  check,
  programOf: hostPathOfProgram,
  idOfProgram: digestOf,
  whyOnlyOne: () => undefined,
  prepare,
};
