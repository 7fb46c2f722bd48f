/** The runtime on a real engine: Compose resolves and starts a derived file, and dockerode does the rest. */
import type Docker from 'dockerode';
import type { Cluster } from '../../deployment/deployment.ts';
import { announceReach } from '../confinement.ts';
import { openDockerNemeses } from '../nemeses/docker.ts';
import type { Runtime, Testbed, TestbedOptions } from '../runtime.ts';
import { composeConfig, findCompose } from './engine/compose-cli.ts';
import type { ComposeCli } from './engine/compose-cli.ts';
import { connectToEngine } from './engine/engine.ts';
import { openInspector } from './inspector.ts';
import { startAnchors } from './setup/anchors.ts';
import { imageIdOf } from './setup/image.ts';
import { startProxy } from './setup/proxy.ts';
import { checkSupported, warnOfMissingNetworks, whyOnlyOne } from './setup/support.ts';
import { DockerTestbed } from './testbed.ts';

const BUILT_IMAGE = 'an image built by the run';

export async function openDockerRuntime(): Promise<Runtime> {
  const docker = await connectToEngine();
  const compose = await findCompose();
  return {
    name: 'docker',
    composeConfig,
    openInspector: (deployment, options) => openInspector(docker, compose, deployment, options),
    check: ({ deployment }) => checkSupported(deployment),
    programOf: ({ service }) => service.image ?? BUILT_IMAGE,
    idOfProgram: async (image) => (image === BUILT_IMAGE ? undefined : imageIdOf(docker, image)),
    whyOnlyOne,
    prepare: (cluster, options) => prepare(docker, compose, cluster, options),
  };
}

async function prepare(
  docker: Docker,
  compose: ComposeCli,
  cluster: Cluster,
  options: TestbedOptions,
): Promise<Testbed> {
  const { owner } = options.workspace;
  announceReach(cluster.deployment, options.logger);
  await warnOfMissingNetworks(docker, cluster.deployment, options.logger);
  const { data, rewrite, up } = await startAnchors(docker, compose, cluster, options);
  const { wiring, agent, nft, proxy } = await startProxy(docker, cluster, options);
  // Only now is the proxy's address known. The anchors stay as they are, so Compose leaves them running.
  rewrite(wiring.links);
  const nemeses = await openDockerNemeses(docker, cluster, wiring, options);
  return new DockerTestbed(wiring, agent, nemeses, { docker, owner, cluster, data, proxy, up, nft });
}
