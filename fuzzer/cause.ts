/** What a sequence does to a cluster, in terms so broad that all ways to one defect mostly share them. */
import { isKind, type FaultDescriptor } from '../faults/descriptor.ts';
import { descriptorOf } from '../faults/index.ts';
import { duplicate } from '../faults/kinds/delivery.ts';
import { hold } from '../faults/kinds/hold.ts';
import { pause } from '../faults/kinds/process.ts';
import { episodesOf } from '../model/sequence/episodes.ts';
import { faultsIn, type Sequence } from '../model/sequence/sequence.ts';

type Descriptors = readonly FaultDescriptor[] | undefined;

/** These only end another fault. */
const ENDINGS = ['start', 'resume', 'reconnect', 'release'];

function effectsOfKind({ kind, family, model, takesNodeDown, needsFileLayer }: FaultDescriptor): string[] {
  if (family === 'client' || ENDINGS.includes(kind)) return [];
  if (family === 'plug-in' || model === 'forged' || kind === duplicate.kind) return [kind];
  if (takesNodeDown) return needsFileLayer || model === 'damage' ? ['crash', kind] : ['crash'];
  if (family === 'resource' || kind === pause.kind) return ['stall'];
  return family === 'process' || family === 'operator' ? [kind] : ['silence'];
}

export function effectsOf(steps: Sequence, descriptors: Descriptors): string[] {
  const kinds = faultsIn(steps).map(
    (fault) => (isKind(fault, hold) && fault.copies ? duplicate : fault).kind,
  );
  return [...new Set(kinds.flatMap((kind) => effectsOfKind(descriptorOf(kind, descriptors))))];
}

/** Whether all that an episode of `reproducer` does, one episode of `round` does too. */
export function hasCauseOf(reproducer: Sequence, round: Sequence, descriptors: Descriptors): boolean {
  const [needed = [], made = []] = [reproducer, round].map((sequence) =>
    episodesOf(sequence).map(({ steps }) => effectsOf(steps, descriptors)),
  );
  return needed.every((cause) => made.some((effects) => cause.every((effect) => effects.includes(effect))));
}
