/** Tells the search early that a read which is still to be placed can no longer get its value. */
import { NONE, type Problem, type Step } from './problem.ts';
import type { AppendStates } from './states.ts';
import { lift, restore, Timeline, type Mark } from './timeline.ts';

/** Looking further ahead than this many writes costs more than it saves. */
const MOST_ORIGINS = 32;

export interface Outlook {
  place(step: Step): void;
  /** Undoes the latest `place`. */
  unplace(step: Step): void;
  /** Asked after a move. False only if no order of the remaining steps can work. */
  isHopeful(before: number, state: number): boolean;
}

export function outlookOf({ steps, stateCount, appends }: Problem): Outlook {
  return appends ? new AppendOutlook(steps, appends) : new RegisterOutlook(steps, stateCount);
}

function mustFind({ kind, isOptional }: Step): boolean {
  return !isOptional && (kind === 'read' || kind === 'cas');
}

/** A state must not be left while some step needs it and none can bring it back. */
class RegisterOutlook implements Outlook {
  readonly #demand: number[];
  readonly #supply: number[];

  constructor(steps: readonly Step[], stateCount: number) {
    this.#demand = new Array<number>(stateCount).fill(0);
    this.#supply = new Array<number>(stateCount).fill(0);
    for (const step of steps) this.unplace(step);
  }

  place(step: Step): void {
    this.#count(step, -1);
  }

  unplace(step: Step): void {
    this.#count(step, 1);
  }

  isHopeful(before: number, state: number): boolean {
    return before === state || this.#demand[before] === 0 || this.#supply[before] !== 0;
  }

  #count(step: Step, change: number): void {
    if (mustFind(step)) this.#demand[step.needs] = (this.#demand[step.needs] ?? 0) + change;
    if (step.gives !== NONE) this.#supply[step.gives] = (this.#supply[step.gives] ?? 0) + change;
  }
}

/** The next read must extend the present state, or what a write that starts in time would put in its place. */
class AppendOutlook implements Outlook {
  readonly #timeline: Timeline;
  readonly #starts: ReadonlyMap<Step, Mark>;

  constructor(
    steps: readonly Step[],
    private readonly states: AppendStates,
  ) {
    this.#timeline = new Timeline(steps.filter((step) => mustFind(step) || step.gives !== NONE));
    this.#starts = new Map(this.#timeline.starts.map((start) => [start.step, start]));
  }

  place(step: Step): void {
    const start = this.#starts.get(step);
    if (start) lift(start);
  }

  unplace(step: Step): void {
    const start = this.#starts.get(step);
    if (start) restore(start);
  }

  isHopeful(_before: number, state: number): boolean {
    const origins = [state];
    for (let mark = this.#timeline.first; !this.#timeline.isPastEnd(mark); mark = mark.next) {
      const { step, ending } = mark;
      if (ending && step.gives !== NONE && origins.push(step.gives) > MOST_ORIGINS) return true;
      if (!ending && mustFind(step)) return origins.some((origin) => this.states.leadsTo(origin, step.needs));
    }
    return true;
  }
}
