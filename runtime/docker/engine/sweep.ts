import { setTimeout as sleep } from 'node:timers/promises';
import type Docker from 'dockerode';
import type { Logger } from 'pino';
import { EnvironmentError, messageOf } from '../../../model/errors.ts';
import type { Owner } from '../../host/workspace.ts';
import { removeData } from '../setup/data.ts';
import { CONFLICT, ignoreStatus, NOT_FOUND, NOT_MODIFIED } from './engine.ts';
import { FILE_SERVER_LABEL, OWNER_LABEL, type RunEngine } from './run-engine.ts';

const MOST_PASSES = 50;
const PASS_INTERVAL_MS = 100;

/** Removes a run's containers, with their anonymous volumes; only those with all the `labels`, if any are given. */
export async function removeContainers(engine: RunEngine, ...labels: string[]): Promise<void> {
  // A Compose that was interrupted may have had one more container under way.
  for (let pass = 0; pass < MOST_PASSES; pass++) {
    const containers = await engine.containers(...labels);
    if (containers.length === 0) return;
    if (pass > 0) await sleep(PASS_INTERVAL_MS);
    await Promise.all(
      containers.map(({ Id }) =>
        engine.docker
          .getContainer(Id)
          .remove({ force: true, v: true })
          .catch(ignoreStatus(NOT_FOUND, CONFLICT)),
      ),
    );
  }
  throw new EnvironmentError(`the engine did not remove the containers of the run ${engine.owner.id}`);
}

/** An older engine can miscount a network's containers when several come or go at once (moby#42119), and nothing but its restart mends that. */
async function removeNetwork(network: Docker.Network, logger: Logger): Promise<void> {
  try {
    await network.remove();
  } catch (error) {
    const { Name, Containers = {} } = await network.inspect();
    if (!messageOf(error).includes('active endpoints') || Object.keys(Containers).length > 0) throw error;
    logger.warn(
      `the engine takes the empty network ${Name} to be in use. To remove it: restart Docker, then conan-proxy down`,
    );
  }
}

/** Removes all that carries a run's label. */
export async function sweep(engine: RunEngine, logger: Logger): Promise<void> {
  const { docker } = engine;
  // A kill would leave its mounts on the engine's host, and the volumes under them could not be removed.
  for (const { Id } of await engine.running(FILE_SERVER_LABEL)) {
    await docker.getContainer(Id).stop().catch(ignoreStatus(NOT_FOUND, NOT_MODIFIED));
  }
  await removeContainers(engine);
  await removeData(engine);
  for (const { Id } of await docker.listNetworks(engine.owned())) {
    await removeNetwork(docker.getNetwork(Id), logger).catch(ignoreStatus(NOT_FOUND));
  }
  for (const { Id } of await docker.listImages(engine.owned())) {
    await docker.getImage(Id).remove({ force: true }).catch(ignoreStatus(NOT_FOUND, CONFLICT));
  }
}

/** The runs that have left anything on the engine. A run's networks are made first and removed last. */
export async function ownersOnEngine(docker: Docker): Promise<Owner[]> {
  const networks = await docker.listNetworks({ filters: { label: [OWNER_LABEL] } });
  return networks.flatMap(({ Labels }) =>
    Labels?.[OWNER_LABEL] ? [JSON.parse(Labels[OWNER_LABEL]) as Owner] : [],
  );
}
