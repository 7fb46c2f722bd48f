/** Bounds the memory, since clients may report new point names in every round. */
const MOST_UNDECLARED = 1000;

export interface PointCoverage {
  /** How often, in all rounds together; the most frequent first. */
  readonly reached: Readonly<Record<string, number>>;
  readonly neverReached: readonly string[];
}

/** Which state-change points a campaign has reached. */
export class PointTally {
  readonly #counts: Map<string, number>;
  readonly #mostNames: number;

  constructor(known: readonly string[]) {
    this.#counts = new Map(known.map((point) => [point, 0]));
    this.#mostNames = known.length + MOST_UNDECLARED;
  }

  add(stateChanges: Readonly<Record<string, number>>): void {
    for (const [point, count] of Object.entries(stateChanges)) {
      const before = this.#counts.get(point);
      if (before !== undefined || this.#counts.size < this.#mostNames) {
        this.#counts.set(point, (before ?? 0) + count);
      }
    }
  }

  get coverage(): PointCoverage {
    const counts = [...this.#counts].sort(([, a], [, b]) => b - a);
    return {
      reached: Object.fromEntries(counts.filter(([, count]) => count > 0)),
      neverReached: counts.filter(([, count]) => count === 0).map(([point]) => point),
    };
  }
}
