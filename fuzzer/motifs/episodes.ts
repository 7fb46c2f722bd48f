/** An episode is a few motifs that could be a round by themselves. A short round takes on further ones. */
import { descriptorOf, modelOf, needsFileLayer } from '../../faults/index.ts';
import { faultsIn, isWithin } from '../../model/sequence/sequence.ts';
import { MOST_STEPS, type SearchSpace } from '../generator.ts';
import type { ExpandedScenario } from './scenario.ts';

/** A round this long gets no further episode, since each step is one more for shrinking to take out. */
export const FULL_ROUND_STEPS = 9;

/** Whether `longer`, which is `round` and one more episode, should run in its place. */
export function canGrowInto(
  round: ExpandedScenario,
  longer: ExpandedScenario,
  { transport, descriptors }: SearchSpace,
): boolean {
  const { sequence, motifs } = longer;
  // A forged message or damaged data would excuse whatever another episode finds.
  const isFair = sequence.every(({ when, inject }) =>
    inject.every((fault) => isWithin(modelOf(fault, when, transport, descriptors), 'protocol')),
  );
  // Beside a long wait, a round of its own costs little. An operator may be kept waiting too.
  const isBrief =
    !motifs.slice(round.motifs.length).some((choices) => Object.values(choices).includes('long')) &&
    faultsIn(sequence.slice(round.sequence.length)).every(
      ({ kind }) => descriptorOf(kind, descriptors).family !== 'operator',
    );
  // The file layer would slow the earlier episodes too.
  const isAsFast = needsFileLayer(sequence) === needsFileLayer(round.sequence);
  return isFair && isBrief && isAsFast && sequence.length <= MOST_STEPS;
}
