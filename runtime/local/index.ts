/** The runtime that needs no Docker and no root: this machine's own programs, each in namespaces of its own. */
import type { Cluster } from '../../compose/cluster/detect.ts';
import { instancesOf } from '../../compose/cluster/instances.ts';
import { withMonitorAddress } from '../../compose/cluster/monitor-address.ts';
import { announceReach } from '../../compose/reach.ts';
import type { Runtime, Testbed, TestbedOptions } from '../runtime.ts';
import { interceptionRules, wire } from '../network/wiring.ts';
import type { Addresses } from '../network/wiring.ts';
import { planNetworks } from './addresses.ts';
import { publishPorts } from './publish.ts';
import { checkMachine } from './requirements.ts';
import { Sandbox } from './sandbox.ts';
import { programOf } from './stand-in.ts';
import { checkPublishable, checkSupported } from './support.ts';
import { LocalTestbed } from './testbed.ts';

function check(cluster: Cluster): void {
  checkSupported(cluster);
  planNetworks(cluster.project, instancesOf(cluster.project.model));
  checkMachine();
}

async function prepare(cluster: Cluster, options: TestbedOptions): Promise<Testbed> {
  const { workspace, logger } = options;
  if (options.publishesPorts) checkPublishable(cluster.project);
  const instances = instancesOf(cluster.project.model).map(
    (written) => cluster.members.find(({ name }) => name === written.name) ?? written,
  );
  const standIns = cluster.members.map(
    (member) => `${programOf(member, cluster)} in place of ${member.service.image ?? 'an image'}`,
  );
  for (const standIn of new Set(standIns)) logger.info(`running ${standIn}`);
  announceReach(cluster.project.settings.reach ?? [], logger);
  logger.info('system faults are the built-in ones');

  const networks = planNetworks(cluster.project, instances);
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
      return address === undefined
        ? []
        : (service.ports ?? []).map((port) => ({ instance: name, address, port }));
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
  whyOnlyOne: () => undefined,
  prepare,
};
