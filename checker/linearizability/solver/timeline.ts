import type { Step } from './problem.ts';

/** The start or the end of a step. */
export class Mark {
  previous: Mark = this;
  next: Mark = this;

  constructor(
    readonly step: Step,
    /** Present on a start. */
    readonly ending?: Mark,
  ) {}
}

/** The starts and ends of the steps that are still to be placed, in time order. */
export class Timeline {
  readonly #head = new Mark({} as Step);
  /** The start of each step, in the order given. */
  readonly starts: readonly Mark[];

  constructor(steps: readonly Step[]) {
    const ends = steps.map((step) => new Mark(step));
    this.starts = ends.map((end) => new Mark(end.step, end));
    const timeOf = ({ step, ending }: Mark): number => (ending ? step.start : step.end);
    for (const mark of ends.concat(this.starts).sort((a, b) => timeOf(a) - timeOf(b))) {
      mark.previous = this.#head.previous;
      mark.next = this.#head;
      link(mark);
    }
  }

  /** The starts from here up to the first end are those of the steps that may come next. */
  get first(): Mark {
    return this.#head.next;
  }

  get isEmpty(): boolean {
    return this.first === this.#head;
  }

  isPastEnd(mark: Mark): boolean {
    return mark === this.#head;
  }
}

export function lift(start: Mark): void {
  unlink(start);
  if (start.ending) unlink(start.ending);
}

/** Undoes the latest `lift`. A lifted mark still knows its neighbours. */
export function restore(start: Mark): void {
  if (start.ending) link(start.ending);
  link(start);
}

function link(mark: Mark): void {
  mark.previous.next = mark.next.previous = mark;
}

function unlink({ previous, next }: Mark): void {
  previous.next = next;
  next.previous = previous;
}
