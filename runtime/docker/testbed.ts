import assert from 'node:assert';
import type { Cluster } from '../../deployment/deployment.ts';
import { announceReach } from '../confinement.ts';
import { openDockerNemeses } from '../nemeses/docker.ts';
import type { Testbed, TestbedOptions } from '../runtime.ts';
import { canBeCloned, recordClones } from './clones.ts';
import type { ComposeCli } from './engine/compose-cli.ts';
import { ENGINE_GONE } from './engine/engine.ts';
import { execUnlessDown } from './engine/exec.ts';
import { copyFolderFrom, readFileIn } from './engine/files.ts';
import { INSTANCE_LABEL, type RunEngine } from './engine/run-engine.ts';
import { removeContainers } from './engine/sweep.ts';
import { operate } from './operate.ts';
import { startAnchors } from './setup/anchors.ts';
import { createData, emptyMemoryVolumes, removeData } from './setup/data.ts';
import { startProxy } from './setup/proxy.ts';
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
  const { data, up } = await startAnchors(engine, compose, cluster, options);
  const { wiring, agent, nft, proxy } = await startProxy(engine, cluster, options);
  let watcher: Watcher | undefined;
  let startClones: (() => Promise<unknown>) | undefined;
  return {
    wiring,
    agent,
    nft,
    nemeses: await openDockerNemeses(engine, cluster, wiring, options),
    async start(observer, signal) {
      await createData(engine, data);
      watcher = await Watcher.start(engine, observer);
      await (startClones ? startClones() : up(wiring.links, signal));
      if (canBeCloned(cluster)) startClones ??= await recordClones(engine);
    },
    container: (name) => ({
      async operate(operation) {
        const current = watcher;
        assert(current, 'the cluster was never started');
        return operate(await engine.container(name), operation, current);
      },
      readFile: async (path) => readFileIn(await engine.container(name), path),
      workingFolder: async () => (await (await engine.container(name)).inspect()).Config.WorkingDir || '/',
      copyFolder: async (path, to) => copyFolderFrom(await engine.container(name), path, to),
      exec: async (...args) => execUnlessDown(docker, (await engine.container(name)).id, ...args),
    }),
    whyBroken: () =>
      docker.ping().then(
        () => undefined,
        () => ENGINE_GONE,
      ),
    async stop() {
      await watcher?.stop(() => removeContainers(engine, INSTANCE_LABEL));
      watcher = undefined;
      await removeData(engine, data.inMemory);
      if (data.inMemory.length > 0) await emptyMemoryVolumes(docker, proxy);
    },
  };
}
