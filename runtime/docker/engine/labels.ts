/** All that a run makes carries its labels, and nothing without them is ever removed. */
import type { Owner } from '../../host/workspace.ts';

export const RUN_LABEL = 'conan-proxy.run';
export const OWNER_LABEL = 'conan-proxy.owner';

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
