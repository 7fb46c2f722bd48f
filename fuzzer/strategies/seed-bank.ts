import type { Sequence } from '../../model/sequence/sequence.ts';
import { best } from '../best.ts';
import type { Random } from '../../model/random.ts';

const TOURNAMENT_SIZE = 3;

/** A seed leaves the bank after this many uses, so that one good seed cannot crowd out the rest. */
export const REUSE_LIMIT = 2;

export interface Seed {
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
