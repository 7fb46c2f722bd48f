import type { Sequence } from '../model/sequence.ts';
import type { Generator } from './generator.ts';
import { applicableOperators, mutate } from './operators.ts';
import type { Operator } from './operators.ts';
import { SeedBank } from './seed-bank.ts';
import { ThompsonSampler } from './thompson.ts';

export const STRATEGIES = ['conan'] as const;

export const FIRST_SEEDS = 10;

export interface Candidate {
  readonly sequence: Sequence;
  /** Absent for a random seed sequence. */
  readonly operator?: Operator;
}

/** The paper's Algorithm 1, less the running of rounds: it proposes a sequence and is told its fitness. */
export class ConanSearch {
  readonly #bank: SeedBank;
  readonly #operators: ThompsonSampler<Operator>;
  readonly #firstFitnesses: number[] = [];

  constructor(private readonly generator: Generator) {
    this.#bank = new SeedBank(generator.random);
    this.#operators = new ThompsonSampler(generator.random);
  }

  propose(): Candidate {
    if (this.#firstFitnesses.length < FIRST_SEEDS || this.#bank.size === 0) {
      return { sequence: this.generator.sequence() };
    }
    const seed = this.#bank.select();
    const operator = this.#operators.choose(applicableOperators(seed, this.generator));
    return { sequence: mutate(seed, operator, this.generator), operator };
  }

  learn({ sequence, operator }: Candidate, fitness: number): void {
    if (operator === undefined) {
      if (this.#firstFitnesses.length < FIRST_SEEDS) this.#firstFitnesses.push(fitness);
      this.#bank.add(sequence, fitness);
      return;
    }
    const isValuable = fitness > this.#threshold;
    this.#operators.reward(operator, isValuable);
    if (isValuable) this.#bank.add(sequence, fitness);
  }

  /** The paper leaves the threshold open. The median of the first seeds fits any cluster and any weights. */
  get #threshold(): number {
    return this.#firstFitnesses.toSorted((a, b) => a - b)[FIRST_SEEDS / 2] ?? 0;
  }
}
