import { instancesOf, type Cluster } from '../../deployment/deployment.ts';
import type { Instance } from '../../deployment/service.ts';
import { announceReach } from '../confinement.ts';
import { BindCopies } from '../data/bind-copies.ts';
import { FileLayer } from '../files/layer.ts';
import { membersAmong, placesOf } from '../files/places.ts';
import type { DataFolder } from '../files/server/calls.ts';
import { refusalOf, scratchIn, tryCovering } from '../files/trial.ts';
import { removeFolder } from '../host/workspace.ts';
import { builtinNemeses } from '../nemeses/builtin.ts';
import { LocalLoadSite } from '../nemeses/load/local-site.ts';
import { openLoopbackToAgent } from '../network/loopback.ts';
import { withMonitorAddress } from '../network/monitor-address.ts';
import { interceptionRules, wire, type Wiring } from '../network/wiring.ts';
import type { AgentStreams, Container, Testbed, TestbedOptions } from '../runtime.ts';
import { addressesOf, hasFreeSubnets, planNetworks } from './addresses.ts';
import { programOf } from './host-program.ts';
import { publishPorts } from './ports/publish.ts';
import { locate } from './private-root.ts';
import { Sandbox, type SharedPath } from './sandbox.ts';
import { LocalServices } from './services.ts';
import { checkPublishable } from './support.ts';

const ROUTE_TO_LOOPBACK = ['/bin/sh', '-c', 'echo 1 > /proc/sys/net/ipv4/conf/all/route_localnet'];

export async function prepareTestbed(cluster: Cluster, options: TestbedOptions): Promise<Testbed> {
  if (options.publishesPorts) checkPublishable(cluster.deployment);
  announce(cluster, options);
  const sandbox = await Sandbox.create(options.workspace);
  const agent = sandbox.launch([process.execPath, options.agentScript]);
  let places = 0;
  const prepareBeside: Testbed['prepareBeside'] = (copy, its) =>
    prepareIn(sandbox.at(++places, its.workspace), agent, copy, its);
  const testbed = await prepareIn(sandbox, agent, cluster, options);
  return hasFreeSubnets(instancesOf(cluster)) ? { ...testbed, prepareBeside } : testbed;
}

async function prepareIn(
  sandbox: Sandbox,
  agent: AgentStreams,
  cluster: Cluster,
  options: TestbedOptions,
): Promise<Testbed> {
  const { workspace, publishesPorts, isInMemory } = options;
  const members = cluster.members.map(({ name }) => name);
  const networks = planNetworks(instancesOf(cluster), sandbox.place);
  const proxyAddresses = new Map(networks.map(({ name, proxyAddress }) => [name, proxyAddress]));
  const wiring = wire(cluster.members, (member) => addressesOf(member, networks), proxyAddresses);
  const instances = instancesOf(cluster).map((instance) => withMonitorAddress(instance, wiring.links));

  await sandbox.buildNetworks(
    instances.map(({ name }) => name),
    networks,
    wiring.clientLinks.map(({ node }) => node),
  );
  await loadRules(sandbox, cluster, wiring, options);
  if (publishesPorts) await publishPorts(instances, networks, sandbox, options);

  // The copies of bind mounts stay on disk. All that starts empty may lie in memory.
  const onDisk = workspace.path('data');
  const fresh = isInMemory
    ? await sandbox.mountMemory(workspace.path('memory'))
    : { inside: onDisk, outside: onDisk };
  const services = new LocalServices({ instances, networks, target: cluster.target, onDisk, fresh }, sandbox);
  const site = new LocalLoadSite(sandbox, onDisk, members, (member) =>
    services.container(member).processes(),
  );
  const layer = new FileLayer();
  const container = (name: string): Container => services.container(name);
  return {
    wiring,
    agent,
    container,
    nemeses: [...builtinNemeses(site), layer.nemesis(container)],
    nft: (member, script) => sandbox.nft(member, script),
    start(observer, signal, files) {
      if (!files) return services.start(observer, signal);
      return services.start(observer, signal, (onCopies) => {
        const folders = dataFoldersOf(onCopies, cluster, fresh);
        return layer.start(sandbox.launchFileServer(folders.length), folders, files, observer);
      });
    },
    watchFiles: (matches) => layer.watch(matches),
    whyNoFileLayer: () =>
      refusalOf(() => {
        const copies = new BindCopies(instances, onDisk);
        dataFoldersOf(
          instances.map((each) => copies.applyTo(each)),
          cluster,
          fresh,
        );
        return tryCovering(sandbox.launchFileServer(1), scratchIn(workspace.path()));
      }),
    syncFiles: () => layer.syncAll(),
    unobserved: (member, work) => layer.unobserved(member, work),
    async stop() {
      await services.kill();
      await layer.stop();
      await removeFolder(onDisk);
      if (isInMemory) await removeFolder(fresh.outside);
    },
  };
}

async function loadRules(
  sandbox: Sandbox,
  { members }: Cluster,
  wiring: Wiring,
  { logger }: TestbedOptions,
): Promise<void> {
  await Promise.all(members.map(({ name }) => sandbox.nft(name, interceptionRules(name, wiring))));
  const loadRouted = (member: string, script: string): Promise<string> =>
    sandbox.run(ROUTE_TO_LOOPBACK, member).then(() => sandbox.nft(member, script));
  await openLoopbackToAgent(members, wiring, loadRouted, logger);
}

function dataFoldersOf(instances: readonly Instance[], cluster: Cluster, fresh: SharedPath): DataFolder[] {
  const members = membersAmong(instances);
  return members.flatMap((member) => {
    const places = placesOf(member, members, cluster.target, member.service.workingFolder ?? '/');
    return places.map((place) => locate(place, fresh));
  });
}

function announce(cluster: Cluster, { logger }: TestbedOptions): void {
  const substitutions = cluster.members.map(
    (member) => `${programOf(member, cluster)} in place of ${member.service.image ?? 'an image'}`,
  );
  for (const substitution of new Set(substitutions)) logger.info(`running ${substitution}`);
  announceReach(cluster.deployment, logger);
  logger.info('system faults are the built-in ones');
}
