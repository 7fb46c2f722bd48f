import type { Generator } from '../generator.ts';
import { applicableOperators, mutate } from './operators.ts';
import type { Candidate, Outcome, Search } from '../search.ts';
import { SeedBank } from './seed-bank.ts';
import { ThompsonSampler } from './thompson.ts';

/** The bank is filled with this many random sequences at the start, and again whenever it runs dry. */
export const RANDOM_SEEDS = 10;

/**
 * The paper leaves the threshold open. Longer sequences cause more state changes, so under a fixed one nearly every
 * mutant of a good seed passes, and one family grows without end. A rank among the rounds so far rises with them.
 */
const THRESHOLD_QUANTILE = 0.9;

/** The paper's Algorithm 1, less the running of rounds: it proposes a sequence and is told its fitness. */
export class ConanSearch implements Search {
  readonly #bank: SeedBank;
  readonly #operators: ThompsonSampler<string>;
  readonly #fitnesses: number[] = [];
  #seedsWanted = RANDOM_SEEDS;

  constructor(private readonly generator: Generator) {
    this.#bank = new SeedBank(generator.random);
    this.#operators = new ThompsonSampler(generator.random);
  }

  propose(): Candidate {
    if (this.#seedsWanted > 0) return { sequence: this.generator.sequence() };
    const { sequence, round } = this.#bank.select();
    const operator = this.#operators.choose(applicableOperators(sequence, this.generator));
    return { sequence: mutate(sequence, operator, this.generator), operator, parent: round };
  }

  learn({ sequence, operator, parent }: Candidate, { round, isJudged, fitness }: Outcome): void {
    if (parent !== undefined) this.#bank.noteUse(parent);
    if (isJudged) {
      const isValuable = fitness > this.#threshold;
      this.#fitnesses.push(fitness);
      if (operator === undefined) this.#seedsWanted--;
      else this.#operators.reward(operator, isValuable);
      if (operator === undefined || isValuable) this.#bank.add({ round, sequence, fitness });
    }
    if (this.#bank.size === 0) this.#seedsWanted = RANDOM_SEEDS;
  }

  get #threshold(): number {
    const sorted = this.#fitnesses.toSorted((a, b) => a - b);
    return sorted[Math.floor(sorted.length * THRESHOLD_QUANTILE)] ?? 0;
  }
}
