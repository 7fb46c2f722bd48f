import assert from 'node:assert';
import { randomBeta } from 'd3-random';
import { uniformFloat64 } from 'pure-rand/distribution/uniformFloat64';
import { mersenne } from 'pure-rand/generator/mersenne';

export const MAX_SEED = 2 ** 32 - 1;

/** A seeded source of every random choice. */
export class Random {
  /** From 0 up to, but not including, 1. */
  readonly fraction: () => number;

  constructor(seed: number) {
    const generator = mersenne(seed | 0);
    this.fraction = () => uniformFloat64(generator);
  }

  /** Both ends included. */
  integer(least: number, most: number): number {
    return least + Math.floor(this.fraction() * (most - least + 1));
  }

  chance(probability: number): boolean {
    return this.fraction() < probability;
  }

  pick<Item>(items: readonly Item[]): Item {
    const item = items[this.integer(0, items.length - 1)];
    assert(item !== undefined, 'nothing to pick from');
    return item;
  }

  /** Each order of magnitude between the ends is equally likely. */
  logUniform(least: number, most: number): number {
    return least * (most / least) ** this.fraction();
  }

  beta(alpha: number, beta: number): number {
    return randomBeta.source(this.fraction)(alpha, beta)();
  }
}
