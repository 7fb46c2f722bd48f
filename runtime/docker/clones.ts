/** Compose is slow to start containers, so later rounds clone those of the first. */
import type Docker from 'dockerode';
import type { Cluster } from '../../deployment/deployment.ts';
import { allEnded } from '../../model/abort.ts';
import { INSTANCE_LABEL, type RunEngine } from './engine/run-engine.ts';

/** Whether its services are all in the anchors' networks, and need nothing from each other or from Compose. */
export function canBeCloned({ members, others }: Cluster): boolean {
  return others.length === 0 && members.every(({ service }) => service.isSelfContained);
}

export type StartClones = (beforeStart?: () => Promise<void>) => Promise<void>;

/** Returns the way to start the run's services again, as they are now. */
export async function recordClones(engine: RunEngine): Promise<StartClones> {
  const { docker } = engine;
  const containers = await engine.containers(INSTANCE_LABEL);
  const templates = await Promise.all(
    containers.map(({ Id }) => docker.getContainer(Id).inspect().then(templateOf)),
  );
  return async (beforeStart) => {
    const clones = await allEnded(templates.map((template) => docker.createContainer(template)));
    await beforeStart?.();
    await allEnded(clones.map((clone) => clone.start()));
  };
}

export function templateOf({
  Name,
  Config,
  HostConfig,
}: Docker.ContainerInspectInfo): Docker.ContainerCreateOptions {
  // The engine filled these in from the anchor, and refuses to be told them.
  const unset = { Hostname: '', Domainname: '', ExposedPorts: undefined };
  // Without an entrypoint, even an empty one, the image's would come back.
  return { ...Config, ...unset, Entrypoint: Config.Entrypoint ?? [], HostConfig, name: Name };
}
