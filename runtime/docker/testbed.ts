import assert from 'node:assert';
import type { Cluster } from '../../deployment/deployment.ts';
import { announceReach } from '../confinement.ts';
import { FileLayer } from '../files/layer.ts';
import { refusalOf, tryCovering } from '../files/trial.ts';
import { openDockerNemeses } from '../nemeses/docker.ts';
import type { Testbed, TestbedOptions } from '../runtime.ts';
import { DockerContainer } from './container.ts';
import type { ComposeCli } from './engine/compose-cli.ts';
import { ENGINE_GONE } from './engine/engine.ts';
import { INSTANCE_LABEL, type RunEngine } from './engine/run-engine.ts';
import { removeContainers } from './engine/sweep.ts';
import { startAnchors } from './setup/anchors.ts';
import { createData, emptyMemoryVolumes, removeData } from './setup/data.ts';
import { startProxy } from './setup/proxy.ts';
import { ServiceStarter } from './setup/services.ts';
import { warnOfMissingNetworks } from './setup/support.ts';
import { Watcher } from './watcher.ts';

export async function prepareTestbed(
  engine: RunEngine,
  compose: ComposeCli,
  cluster: Cluster,
  options: TestbedOptions,
): Promise<Testbed> {
  const { docker } = engine;
  announceReach(cluster.deployment, options.logger);
  await warnOfMissingNetworks(engine, cluster.deployment, options.logger);
  const anchored = await startAnchors(engine, compose, cluster, options);
  const { data } = anchored;
  const { wiring, agent, nft, proxy } = await startProxy(engine, cluster, options);
  let watcher: Watcher | undefined;
  const starter = new ServiceStarter(engine, cluster, anchored, wiring.links);
  const layer = new FileLayer();
  const testbed: Testbed = {
    wiring,
    agent,
    nft,
    nemeses: [
      ...(await openDockerNemeses(engine, cluster, wiring, options)),
      layer.nemesis((name) => testbed.container(name)),
    ],
    async start(observer, signal, files) {
      await createData(engine, data);
      watcher = await Watcher.start(engine, observer);
      if (!files) return starter.start(signal);
      await starter.startOnFileLayer(signal, (server, folders) =>
        layer.start(server, folders, files, observer),
      );
    },
    watchFiles: (matches) => layer.watch(matches),
    whyNoFileLayer: () =>
      refusalOf(async () => {
        await createData(engine, data);
        await starter.createOnFileLayer(options.signal, tryCovering);
      }).finally(() => testbed.stop()),
    syncFiles: () => layer.syncAll(),
    unobserved: (member, work) => layer.unobserved(member, work),
    container(name) {
      assert(watcher, 'the cluster was never started');
      return new DockerContainer(name, engine, watcher, layer, cluster.target);
    },
    whyBroken: () =>
      docker.ping().then(
        () => undefined,
        () => ENGINE_GONE,
      ),
    async stop() {
      await layer.unmount();
      const remove = (): Promise<void> => removeContainers(engine, INSTANCE_LABEL);
      await (watcher?.stop(remove) ?? remove());
      await layer.stop();
      watcher = undefined;
      await removeData(engine, data.inMemory);
      if (data.inMemory.length > 0) await emptyMemoryVolumes(docker, proxy);
    },
  };
  return testbed;
}
