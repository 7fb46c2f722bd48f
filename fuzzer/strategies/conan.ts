import type { Random } from '../../model/random.ts';
import type { Sequence } from '../../model/sequence/sequence.ts';
import { best } from '../best.ts';
import type { Generator } from '../generator.ts';
import type { Candidate, Outcome, Search } from '../search.ts';
import { applicableOperators, mutate } from './operators.ts';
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

const TOURNAMENT_SIZE = 3;

/** A seed leaves the bank after this many uses, so that one good seed cannot crowd out the rest. */
export const REUSE_LIMIT = 2;

interface Seed {
  readonly round: number;
  readonly sequence: Sequence;
  readonly fitness: number;
}

export class SeedBank {
  #seeds: (Seed & { uses: number })[] = [];

  constructor(private readonly random: Random) {}

  get size(): number {
    return this.#seeds.length;
  }

  add(seed: Seed): void {
    this.#seeds.push({ ...seed, uses: 0 });
  }

  /** The fittest of a few seeds drawn at random, so that every seed has a chance. */
  select(): Seed {
    const entrants = Array.from({ length: TOURNAMENT_SIZE }, () => this.random.pick(this.#seeds));
    return best(entrants, ({ fitness }) => fitness);
  }

  noteUse(round: number): void {
    this.#seeds = this.#seeds.filter((seed) => seed.round !== round || ++seed.uses < REUSE_LIMIT);
  }
}
