/** Compose starts containers one after another, and finds out again for every round how they are to be made. */
import type Docker from 'dockerode';
import { allEnded } from '../../model/abort.ts';
import type { Cluster } from '../../compose/cluster/detect.ts';
import type { Owner } from '../host/workspace.ts';
import { INSTANCE_LABEL, ownedBy } from './engine/labels.ts';

/** What Compose does for these is not part of a container's own settings. */
const COMPOSES_OWN = ['depends_on', 'volumes_from', 'configs', 'secrets', 'post_start', 'pid', 'ipc'];

/** Whether its services are all in the anchors' networks, and need nothing from each other or from Compose. */
export function canBeCloned({ members, others }: Cluster): boolean {
  return others.length === 0 && members.every(({ service }) => COMPOSES_OWN.every((key) => !service[key]));
}

/** How to make the run's services again, as they are now. */
export async function patternsOf(docker: Docker, owner: Owner): Promise<Docker.ContainerCreateOptions[]> {
  const containers = await docker.listContainers({ all: true, ...ownedBy(owner, INSTANCE_LABEL) });
  return Promise.all(
    containers.map(async ({ Id }) => {
      const { Name, Config, HostConfig } = await docker.getContainer(Id).inspect();
      // The engine filled these in from the anchor, and refuses to be told them.
      const unset = { Hostname: '', Domainname: '', ExposedPorts: undefined };
      // Without an entrypoint, even an empty one, the image's would come back.
      return { ...Config, ...unset, Entrypoint: Config.Entrypoint ?? [], HostConfig, name: Name };
    }),
  );
}

export async function startClones(
  docker: Docker,
  patterns: readonly Docker.ContainerCreateOptions[],
): Promise<void> {
  await allEnded(
    patterns.map(async (pattern) => {
      const container = await docker.createContainer(pattern);
      await container.start();
    }),
  );
}
