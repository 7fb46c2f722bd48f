import type Docker from 'dockerode';
import type { Cluster } from '../../deployment/deployment.ts';
import { anchorOf } from '../../deployment/isolation.ts';
import { EnvironmentError } from '../../model/errors.ts';
import { builtinNemeses } from './builtin.ts';
import { remedyFor } from './chaosblade/blade.ts';
import { destroyRecorded } from './chaosblade/experiment.ts';
import { ChaosBlade } from './chaosblade/index.ts';
import { DockerLoadSite } from './load/docker-site.ts';
import type { TestbedOptions } from '../runtime.ts';
import type { Wiring } from '../network/wiring.ts';
import { socketOf } from '../docker/engine/engine.ts';
import { NotMade } from './runtime-nemesis.ts';
import type { RuntimeNemesis } from './runtime-nemesis.ts';
import { findContainer } from '../docker/engine/labels.ts';

/** Chooses the nemeses of a Docker testbed, the preferred first, and says so. The anchors must be running. */
export async function openDockerNemeses(
  docker: Docker,
  { members }: Cluster,
  { links }: Wiring,
  { workspace, systemFaults, logger }: TestbedOptions,
): Promise<RuntimeNemesis[]> {
  const { owner } = workspace;
  const containerOf = (service: string): Promise<Docker.Container> => findContainer(docker, owner, service);
  const site = new DockerLoadSite({ docker, owner, members: members.map(({ name }) => name), containerOf });
  const builtin = builtinNemeses(site);
  if (systemFaults === 'builtin') {
    logger.info('system faults are the built-in ones');
    return builtin;
  }

  workspace.onRelease(() => destroyRecorded(owner.folder));
  const setting = { folder: owner.folder, endpoint: endpointOf(docker), links, site, containerOf };
  try {
    const chaosBlade = await ChaosBlade.open(
      { ...setting, anchorOf: (member) => containerOf(anchorOf(member)) },
      members[0]?.name ?? '',
    );
    const { networkObstacle } = chaosBlade;
    logger.info(
      networkObstacle === undefined
        ? 'ChaosBlade makes the loads, network delay and network loss'
        : `ChaosBlade makes the loads; network delay and loss are the built-in ones, as it needs tc and a kernel with netem and prio (${networkObstacle})`,
    );
    return [chaosBlade, ...builtin];
  } catch (error) {
    if (!(error instanceof NotMade)) throw error;
    if (systemFaults === 'chaosblade') {
      throw new EnvironmentError(
        `cannot use ChaosBlade (${error.message}). To mend this: ${remedyFor(error)}, or use --system-faults builtin`,
      );
    }
    logger.info(`system faults are the built-in ones (${error.message})`);
    return builtin;
  }
}

/** blade reads DOCKER_HOST, but knows nothing of Docker's contexts. */
function endpointOf(docker: Docker): string | undefined {
  const socket = socketOf(docker);
  return socket && `unix://${socket}`;
}
