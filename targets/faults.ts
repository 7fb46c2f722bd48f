import { clientOperation } from '../faults/kinds/client.ts';
import type { FaultDescriptor } from '../faults/descriptor.ts';
import { FAULTS } from '../faults/index.ts';
import { workloadsOf } from './target.ts';
import type { Target } from './target.ts';

/** All that a step can inject into a cluster of this system. */
export function faultsOf(target: Target): FaultDescriptor[] {
  const steps = workloadsOf(target).addedSteps.map((f) => clientOperation(f));
  return [...FAULTS, ...(target.faults ?? []), ...steps];
}
