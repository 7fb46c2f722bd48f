import type { Step } from './problem.ts';
import type { Timeline } from './timeline.ts';
import type { Spending, Unknowns } from './unknowns.ts';

/** What one entry takes on a 64-bit engine, rounded up. */
const BYTES_AN_ENTRY = 280;
const BYTES_A_STEP = 8;

interface DeadEnd {
  readonly state: number;
  /** The steps that could come next. All others that started before the first of them ends are placed, and none after. */
  readonly open: readonly Step[];
  readonly spent: Spending | undefined;
  readonly sameHash: DeadEnd | undefined;
}

/** The positions from which the search failed. It would fail there again with fewer unknown updates left. */
export class DeadEnds {
  bytes = 0;
  readonly #byHash = new Map<number, DeadEnd>();

  constructor(
    private readonly timeline: Timeline,
    private readonly unknowns: Unknowns,
  ) {}

  add(state: number): void {
    const open: Step[] = [];
    for (let mark = this.timeline.first; mark.ending; mark = mark.next) open.push(mark.step);
    const hash = this.#hash(state);
    // A copy frees the spare capacity that `push` leaves in an array.
    this.#byHash.set(hash, {
      state,
      open: open.slice(),
      spent: this.unknowns.latest,
      sameHash: this.#byHash.get(hash),
    });
    this.bytes += BYTES_AN_ENTRY + BYTES_A_STEP * open.length;
  }

  has(state: number): boolean {
    for (let end = this.#byHash.get(this.#hash(state)); end; end = end.sameHash) {
      if (end.state === state && this.unknowns.hasSpent(end.spent) && this.#isOpen(end.open)) return true;
    }
    return false;
  }

  #isOpen(steps: readonly Step[]): boolean {
    let count = 0;
    for (let mark = this.timeline.first; mark.ending; mark = mark.next) {
      if (mark.step !== steps[count++]) return false;
    }
    return count === steps.length;
  }

  #hash(state: number): number {
    let hash = state;
    for (let mark = this.timeline.first; mark.ending; mark = mark.next) {
      hash = Math.imul(hash ^ (hash >>> 15), 0x9e3779b1) + mark.step.start;
    }
    return hash | 0;
  }
}
