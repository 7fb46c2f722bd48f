/** An episode is a few motifs that could be a round by themselves. A short round takes on further ones. */
import { descriptorOf, modelOf, needsFileLayer } from '../../faults/index.ts';
import { faultsIn, isWithin, type Sequence } from '../../model/sequence/sequence.ts';
import type { SearchSpace } from '../generator.ts';
import type { MotifChoices } from './motif.ts';
import { REST, type ExpandedScenario } from './scenario.ts';

/** A round this long gets no further episode, since each step is one more for shrinking to take out. */
export const FULL_ROUND_STEPS = 20;
const MOST_STEPS = 24;

export function episodesOf(motifs: readonly MotifChoices[]): MotifChoices[][] {
  const episodes: MotifChoices[][] = [[]];
  for (const choices of motifs) {
    if (choices.motif === REST.motif) episodes.push([]);
    else episodes.at(-1)?.push(choices);
  }
  return episodes;
}

/** A forged message or damaged data would excuse whatever another episode finds. */
export function isFair(sequence: Sequence, { transport, descriptors }: SearchSpace): boolean {
  return sequence.every(({ when, inject }) =>
    inject.every((fault) => isWithin(modelOf(fault, when, transport, descriptors), 'protocol')),
  );
}

/** Whether `longer`, which is `round` and one more episode, should run in its place. */
export function canGrowInto(round: ExpandedScenario, longer: ExpandedScenario, space: SearchSpace): boolean {
  const { sequence, motifs } = longer;
  // Beside a long wait, a round of its own costs little. An operator may be kept waiting too.
  const isBrief =
    !motifs.slice(round.motifs.length).some((choices) => Object.values(choices).includes('long')) &&
    faultsIn(sequence.slice(round.sequence.length)).every(
      ({ kind }) => descriptorOf(kind, space.descriptors).family !== 'operator',
    );
  // The file layer would slow the earlier episodes too.
  const isAsFast = needsFileLayer(sequence) === needsFileLayer(round.sequence);
  return isFair(sequence, space) && isBrief && isAsFast && sequence.length <= MOST_STEPS;
}
