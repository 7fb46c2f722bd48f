import assert from 'node:assert';
import { instancesOf, type Cluster } from '../../deployment/deployment.ts';
import type { Instance } from '../../deployment/service.ts';
import { getOrInsert } from '../../model/maps.ts';
import { announceReach } from '../confinement.ts';
import { BindCopies } from '../data/bind-copies.ts';
import { execute } from '../host/programs.ts';
import { removeFolder } from '../host/workspace.ts';
import { builtinNemeses } from '../nemeses/builtin.ts';
import { LocalLoadSite } from '../nemeses/load/local-site.ts';
import { openLoopbackToAgent } from '../network/loopback.ts';
import { withMonitorAddress } from '../network/monitor-address.ts';
import { interceptionRules, wire } from '../network/wiring.ts';
import type { Observer, Testbed, TestbedOptions } from '../runtime.ts';
import { addressesOf, hostsFile, planNetworks } from './addresses.ts';
import { LocalContainer } from './container.ts';
import { commandOf, programOf } from './host-program.ts';
import { makePrivateRoot } from './private-root.ts';
import { publishPorts } from './publish.ts';
import { Sandbox } from './sandbox.ts';
import { checkPublishable } from './support.ts';

const ROUTE_TO_LOOPBACK = ['/bin/sh', '-c', 'echo 1 > /proc/sys/net/ipv4/conf/all/route_localnet'];

export async function prepareTestbed(cluster: Cluster, options: TestbedOptions): Promise<Testbed> {
  const { workspace, publishesPorts, isInMemory } = options;
  if (publishesPorts) checkPublishable(cluster.deployment);
  announce(cluster, options);
  const members = cluster.members.map(({ name }) => name);
  const networks = planNetworks(instancesOf(cluster));
  const proxyAddresses = new Map(networks.map(({ name, proxyAddress }) => [name, proxyAddress]));
  const wiring = wire(cluster.members, (member) => addressesOf(member, networks), proxyAddresses);
  const instances = instancesOf(cluster).map((instance) => withMonitorAddress(instance, wiring.links));

  const sandbox = await Sandbox.create(workspace);
  const agent = sandbox.launch([process.execPath, options.agentScript]);
  await sandbox.buildNetworks(
    instances.map(({ name }) => name),
    networks,
    wiring.clientLinks.map(({ node }) => node),
  );
  await Promise.all(members.map((name) => sandbox.nft(name, interceptionRules(name, wiring))));
  const loadRouted = (member: string, script: string): Promise<string> =>
    sandbox.run(ROUTE_TO_LOOPBACK, member).then(() => sandbox.nft(member, script));
  await openLoopbackToAgent(cluster.members, wiring, loadRouted, options.logger);
  if (publishesPorts) await publishPorts(instances, networks, sandbox, options);

  // The copies of bind mounts stay on disk. All that starts empty may lie in memory.
  const onDisk = workspace.path('data');
  const fresh = isInMemory
    ? await sandbox.mountMemory(workspace.path('memory'))
    : { inside: onDisk, outside: onDisk };
  const containers = new Map<string, LocalContainer>();
  const container = (name: string): LocalContainer =>
    containers.get(name) ?? assert.fail(`${name} has no container`);
  const create = (instance: Instance, observer: Observer): LocalContainer => {
    const host =
      instances.find(({ service }) => service.name === instance.service.networkMode?.service) ?? instance;
    const command = commandOf(instance, cluster);
    const inRoot = makePrivateRoot(instance, command[0], hostsFile(host, instances, networks), fresh);
    return new LocalContainer({ instance, anchor: host.name, inRoot, command }, sandbox, observer);
  };
  const site = new LocalLoadSite(sandbox, onDisk, members, (member) => container(member).processes());
  return {
    wiring,
    agent,
    container,
    nemeses: builtinNemeses(site),
    nft: (member, script) => sandbox.nft(member, script),
    async start(observer, signal) {
      const bindCopies = new BindCopies(instances, `${onDisk}/binds`);
      const onCopies = instances.map((instance) => bindCopies.applyTo(instance));
      for (const { original, copy } of bindCopies.prepare()) {
        await execute('cp', ['-R', '-P', '--preserve=mode,timestamps', original, copy], { signal });
      }
      for (const instance of onCopies) containers.set(instance.name, create(instance, observer));
      await startInOrder(instances, container, signal);
    },
    async stop() {
      await Promise.all([...containers.values()].map((each) => each.kill()));
      containers.clear();
      await removeFolder(onDisk);
      if (isInMemory) await removeFolder(fresh.outside);
    },
  };
}

function announce(cluster: Cluster, { logger }: TestbedOptions): void {
  const substitutions = cluster.members.map(
    (member) => `${programOf(member, cluster)} in place of ${member.service.image ?? 'an image'}`,
  );
  for (const substitution of new Set(substitutions)) logger.info(`running ${substitution}`);
  announceReach(cluster.deployment, logger);
  logger.info('system faults are the built-in ones');
}

/** Starts each instance once those that it depends on are ready. */
async function startInOrder(
  instances: readonly Instance[],
  container: (name: string) => LocalContainer,
  signal: AbortSignal,
): Promise<void> {
  // Once one service has failed, the others must not start after `stop` has run.
  const failure = new AbortController();
  const starting = AbortSignal.any([signal, failure.signal]);
  const started = new Map<Instance, Promise<void>>();
  const start = async ({ name, service }: Instance): Promise<void> => {
    for (const other of instances) {
      const readiness = service.dependencies.get(other.service.name);
      if (!readiness) continue;
      await startOnce(other);
      await container(other.name).waitUntil(readiness, starting);
    }
    starting.throwIfAborted();
    container(name).start();
  };
  const startOnce = (instance: Instance): Promise<void> =>
    getOrInsert(started, instance, () => start(instance));
  await Promise.all(instances.map(startOnce)).finally(() => failure.abort());
}
