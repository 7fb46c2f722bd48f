import { Generator } from '../../generator.ts';
import type { Motif } from '../motif.ts';

const MOST_STEPS = 3;
const MOST_KINDS = 3;

/**
 * Random steps as the paper draws them, for all that no other motif would write. Each instance has only a few kinds
 * of fault, since a kind that is always there can keep another from ever having its effect.
 */
export const loose: Motif = (chooser) => {
  const { space } = chooser.context;
  const { random } = chooser.generator;
  const usable = space.faults.filter((kind) => new Generator({ ...space, faults: [kind] }, random).isUsable);
  const faults = Array.from({ length: random.integer(1, MOST_KINDS) }, () => random.pick(usable));
  return new Generator({ ...space, faults }, random).sequence(MOST_STEPS);
};
