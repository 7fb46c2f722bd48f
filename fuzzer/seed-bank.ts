import type { Sequence } from '../model/sequence.ts';
import { best } from './best.ts';
import type { Random } from './random.ts';

const TOURNAMENT_SIZE = 3;

/** A seed leaves the bank after this many uses, so that one good seed cannot crowd out the rest. */
export const REUSE_LIMIT = 2;

export class SeedBank {
  readonly #seeds: { readonly sequence: Sequence; readonly fitness: number; uses: number }[] = [];

  constructor(private readonly random: Random) {}

  get size(): number {
    return this.#seeds.length;
  }

  add(sequence: Sequence, fitness: number): void {
    this.#seeds.push({ sequence, fitness, uses: 0 });
  }

  /** The fittest of a few seeds drawn at random, so that every seed has a chance. */
  select(): Sequence {
    const entrants = Array.from({ length: TOURNAMENT_SIZE }, () => this.random.pick(this.#seeds));
    const winner = best(entrants, ({ fitness }) => fitness);
    if (++winner.uses === REUSE_LIMIT) this.#seeds.splice(this.#seeds.indexOf(winner), 1);
    return winner.sequence;
  }
}
