import type { LoadShape } from '../model/sequence/load.ts';
import type { Sequence } from '../model/sequence/sequence.ts';

/** Some defects need sheer volume, so one round in this many pays for a steady load. */
const ROUNDS_PER_STEADY = 20;

/** The load of a round that a search proposed. One without faults shows what traffic there is, and at what rate. */
export function loadFor(sequence: Sequence, seed: number): LoadShape {
  return sequence.length === 0 || seed % ROUNDS_PER_STEADY === 0 ? 'steady' : 'focused';
}
