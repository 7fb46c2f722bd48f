import type { Cluster } from '../../deployment/deployment.ts';
import { EnvironmentError } from '../../model/errors.ts';
import { builtinNemeses } from './builtin.ts';
import { remedyFor } from './chaosblade/blade.ts';
import { destroyRecorded } from './chaosblade/experiment.ts';
import { ChaosBlade } from './chaosblade/index.ts';
import { DockerLoadSite } from './load/docker-site.ts';
import type { TestbedOptions } from '../runtime.ts';
import type { Wiring } from '../network/wiring.ts';
import { NotMade, type RuntimeNemesis } from './runtime-nemesis.ts';
import type { RunEngine } from '../docker/engine/run-engine.ts';

/** Chooses the nemeses of a Docker testbed, the preferred first, and says so. The anchors must be running. */
export async function openDockerNemeses(
  engine: RunEngine,
  { members }: Cluster,
  { links }: Wiring,
  { workspace, systemFaults, logger }: TestbedOptions,
): Promise<RuntimeNemesis[]> {
  const names = members.map(({ name }) => name);
  const site = new DockerLoadSite(engine, names);
  const builtin = builtinNemeses(site);
  if (systemFaults === 'builtin') {
    logger.info('system faults are the built-in ones');
    return builtin;
  }

  workspace.onRelease(() => destroyRecorded(engine.owner.folder));
  try {
    const chaosBlade = await ChaosBlade.open(engine, site, links, names[0] ?? '');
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
