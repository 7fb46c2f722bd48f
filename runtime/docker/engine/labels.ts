/** All that a run makes carries its labels, and nothing without them is ever removed. */
import assert from 'node:assert';
import type Docker from 'dockerode';
import type { Owner } from '../../host/workspace.ts';

export const RUN_LABEL = 'conan-proxy.run';
export const OWNER_LABEL = 'conan-proxy.owner';
export const SERVICE_LABEL = 'com.docker.compose.service';

/** On the user's services alone, which are made anew for each round: the name under which their output is logged. */
export const INSTANCE_LABEL = 'conan-proxy.instance';

export function labelsOf(owner: Owner, instance?: string): Record<string, string> {
  return {
    [RUN_LABEL]: owner.id,
    [OWNER_LABEL]: JSON.stringify(owner),
    ...(instance && { [INSTANCE_LABEL]: instance }),
  };
}

export function ownedBy(owner: Owner, ...further: string[]): { filters: { label: string[] } } {
  return { filters: { label: [`${RUN_LABEL}=${owner.id}`, ...further] } };
}

/** The container of an instance, an anchor or the proxy, whether or not it runs. */
export async function findContainer(
  docker: Docker,
  owner: Owner,
  service: string,
): Promise<Docker.Container> {
  const [container] = await docker.listContainers({
    all: true,
    ...ownedBy(owner, `${SERVICE_LABEL}=${service}`),
  });
  assert(container, `${service} has no container`);
  return docker.getContainer(container.Id);
}
