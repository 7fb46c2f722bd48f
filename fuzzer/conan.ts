import type { Sequence } from '../model/sequence.ts';
import type { Generator } from './generator.ts';
import { applicableOperators, mutate } from './operators.ts';
import type { Operator } from './operators.ts';
import { SeedBank } from './seed-bank.ts';
import { ThompsonSampler } from './thompson.ts';

export const STRATEGIES = ['conan'] as const;

/** The bank is filled with this many random sequences at the start, and again whenever it runs dry. */
export const RANDOM_SEEDS = 10;

/**
 * The paper leaves the threshold open. Longer sequences cause more state changes, so under a fixed one nearly every
 * mutant of a good seed passes, and one family grows without end. A rank among the rounds so far rises with them.
 */
const THRESHOLD_QUANTILE = 0.9;

export interface Candidate {
  readonly sequence: Sequence;
  /** Absent for a random seed sequence. */
  readonly operator?: Operator;
}

/** The paper's Algorithm 1, less the running of rounds: it proposes a sequence and is told its fitness. */
export class ConanSearch {
  readonly #bank: SeedBank;
  readonly #operators: ThompsonSampler<Operator>;
  readonly #fitnesses: number[] = [];
  #seedsWanted = 0;

  constructor(private readonly generator: Generator) {
    this.#bank = new SeedBank(generator.random);
    this.#operators = new ThompsonSampler(generator.random);
  }

  propose(): Candidate {
    if (this.#bank.size === 0) this.#seedsWanted = RANDOM_SEEDS;
    if (this.#seedsWanted > 0) return { sequence: this.generator.sequence() };
    const seed = this.#bank.select();
    const operator = this.#operators.choose(applicableOperators(seed, this.generator));
    return { sequence: mutate(seed, operator, this.generator), operator };
  }

  learn({ sequence, operator }: Candidate, fitness: number): void {
    const isValuable = fitness > this.#threshold;
    this.#fitnesses.push(fitness);
    if (operator === undefined) this.#seedsWanted--;
    else this.#operators.reward(operator, isValuable);
    if (operator === undefined || isValuable) this.#bank.add(sequence, fitness);
  }

  get #threshold(): number {
    const sorted = this.#fitnesses.toSorted((a, b) => a - b);
    return sorted[Math.floor(sorted.length * THRESHOLD_QUANTILE)] ?? 0;
  }
}
