import type { FaultDescriptor } from '../faults/descriptor.ts';
import { FAULTS } from '../faults/index.ts';
import type { Target } from './target.ts';

/** All that a step can inject into a cluster of this system. */
export function faultsOf(target: Target): FaultDescriptor[] {
  return [...FAULTS, ...(target.faults ?? [])];
}
