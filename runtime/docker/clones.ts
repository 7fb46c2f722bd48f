/** Compose is slow to start containers, so later rounds clone those of the first. */
import type Docker from 'dockerode';
import type { Cluster } from '../../deployment/deployment.ts';
import { allEnded } from '../../model/abort.ts';
import type { Owner } from '../host/workspace.ts';
import { INSTANCE_LABEL, ownedBy } from './engine/labels.ts';

/** Whether its services are all in the anchors' networks, and need nothing from each other or from Compose. */
export function canBeCloned({ members, others }: Cluster): boolean {
  return others.length === 0 && members.every(({ service }) => service.isSelfContained);
}

/** How to make the run's services again, as they are now. */
export async function templatesOf(docker: Docker, owner: Owner): Promise<Docker.ContainerCreateOptions[]> {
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
  templates: readonly Docker.ContainerCreateOptions[],
): Promise<void> {
  await allEnded(
    templates.map(async (template) => {
      const container = await docker.createContainer(template);
      await container.start();
    }),
  );
}
