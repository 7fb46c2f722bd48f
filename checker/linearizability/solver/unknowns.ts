/** The updates with an unknown outcome, which stay available to the search from their start onwards. */
import { NONE, type Step } from './problem.ts';

/** Updates with the same effect. Nothing tells them apart once they have started, so they are spent in order. */
export interface Pool {
  readonly effect: Step;
  readonly starts: number[];
  spent: number;
}

/** A link in the list of what one path of the search has spent. */
export interface Spending {
  readonly pool: Pool;
  /** How many of the pool were spent, with this one. */
  readonly spent: number;
  readonly earlier: Spending | undefined;
  isUndone: boolean;
}

export class Unknowns {
  latest: Spending | undefined;
  readonly #byNeed = new Map<number, Pool[]>();

  constructor(steps: readonly Step[]) {
    const pools = new Map<string, Pool>();
    for (const step of steps.toSorted((a, b) => a.start - b.start)) {
      const name = `${step.needs} ${step.gives} ${step.suffix}`;
      const pool = pools.get(name) ?? { effect: step, starts: [], spent: 0 };
      pools.set(name, pool);
      if (pool.starts.push(step.start) > 1) continue;
      const alike = this.#byNeed.get(step.needs) ?? [];
      alike.push(pool);
      this.#byNeed.set(step.needs, alike);
    }
  }

  /** The pools with an update that started before `time` and can take effect in `state`. */
  available(state: number, time: number): Pool[] {
    const pools = (this.#byNeed.get(NONE) ?? []).concat(this.#byNeed.get(state) ?? []);
    return pools.filter(({ starts, spent }) => (starts[spent] ?? time) < time);
  }

  spend(pool: Pool): void {
    this.latest = { pool, spent: ++pool.spent, earlier: this.latest, isUndone: false };
  }

  /** Undoes the latest `spend`. */
  refund(): void {
    if (!this.latest) return;
    this.latest.pool.spent--;
    this.latest.isUndone = true;
    this.latest = this.latest.earlier;
  }

  /** Whether all that another path had spent is spent now too. What is not undone lies on both paths. */
  hasSpent(other: Spending | undefined): boolean {
    for (let spending = other; spending?.isUndone; spending = spending.earlier) {
      if (spending.pool.spent < spending.spent) return false;
    }
    return true;
  }
}
