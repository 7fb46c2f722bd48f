/** The runtime on a real engine: Compose resolves and starts a derived file, and dockerode does the rest. */
import type Docker from 'dockerode';
import type { Cluster } from '../../compose/cluster/detect.ts';
import { withMonitorAddress } from '../../compose/cluster/monitor-address.ts';
import { announceReach } from '../../compose/reach.ts';
import type { Runtime, Testbed, TestbedOptions } from '../runtime.ts';
import { findCompose } from './engine/compose-cli.ts';
import type { ComposeCli } from './engine/compose-cli.ts';
import { connectToEngine } from './engine/engine.ts';
import { openFaultMakers } from '../nemeses/docker.ts';
import { interpose } from './setup/interpose.ts';
import { setStage } from './setup/anchors.ts';
import { checkSupported, warnOfMissingNetworks, whyOnlyOne } from './setup/support.ts';
import { openSurveySite } from './survey-site.ts';
import { DockerTestbed } from './testbed.ts';

export async function openDockerRuntime(): Promise<Runtime> {
  const docker = await connectToEngine();
  const compose = await findCompose();
  return {
    name: 'docker',
    openSurveySite: (project, options) => openSurveySite(docker, compose, project, options),
    check: checkSupported,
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
  announceReach(cluster.project.settings.reach ?? [], options.logger);
  await warnOfMissingNetworks(docker, cluster.project, options.logger);
  const { data, rewrite, up } = await setStage(docker, compose, cluster, options);
  const { wiring, agent, nft, proxy } = await interpose(docker, cluster, options);
  // Only now is the proxy's address known. The anchors stay as they are, so Compose leaves them running.
  rewrite(cluster.members.map((member) => withMonitorAddress(member, wiring.links)));
  const faultMakers = await openFaultMakers(docker, cluster, wiring, options);
  return new DockerTestbed(wiring, agent, faultMakers, { docker, owner, cluster, data, proxy, up, nft });
}
