import { getOrInsert } from '../../model/maps.ts';
import { best } from '../best.ts';
import type { Random } from '../../model/random.ts';

/** Thompson sampling, the paper's Algorithm 2: an arm is chosen as often as it seems likely to be the best. */
export class ThompsonSampler<Arm> {
  readonly #counts = new Map<Arm, { successes: number; failures: number }>();

  constructor(private readonly random: Random) {}

  choose<Among extends Arm>(arms: readonly Among[]): Among {
    return best(arms, (arm) => {
      const { successes, failures } = this.#countsOf(arm);
      return this.random.beta(successes, failures);
    });
  }

  reward(arm: Arm, succeeded: boolean): void {
    this.#countsOf(arm)[succeeded ? 'successes' : 'failures']++;
  }

  #countsOf(arm: Arm): { successes: number; failures: number } {
    return getOrInsert(this.#counts, arm, () => ({ successes: 1, failures: 1 }));
  }
}
