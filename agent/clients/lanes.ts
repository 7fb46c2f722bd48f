/** Decides which member is asked for each operation of a workload. */
import { least } from 'd3-array';

/** The place of one open request. */
export interface Lane {
  readonly node: string;
  readonly carriesReads: boolean;
  /** Its client process in the history. Absent until it is used, and again once that process has retired. */
  process?: number;
  isBusy: boolean;
}

/** How one member has been doing with one kind of operation. */
interface Standing {
  askedMs: number;
  /** Tells the order of requests that leave in the same instant. */
  turn: number;
  hasFailed: boolean;
}

export interface Request {
  readonly f: string;
  readonly isRead: boolean;
}

/**
 * Members take turns. One whose last try of an operation failed sits out for `restMs`, but only while that operation
 * succeeds elsewhere, so a new leader is found at once.
 *
 * Each member has lanes of its own, so requests that hang on one hold up no other. Reads have lanes apart from
 * writes, so a leader that was cut off, and whose writes hang, is still asked for reads.
 */
export class Lanes {
  readonly #lanes: Lane[];
  readonly #standings = new Map<string, Standing>();
  /** By `f`. */
  readonly #succeededMs = new Map<string, number>();
  #turn = 0;

  constructor(
    nodes: readonly string[],
    width: number,
    private readonly restMs: number,
  ) {
    this.#lanes = nodes.flatMap((node) =>
      [true, false].flatMap((carriesReads) =>
        Array.from({ length: width }, () => ({ node, carriesReads, isBusy: false })),
      ),
    );
  }

  /** Takes a free lane to the one among `nodes` whose turn it is, if any has its turn. */
  take({ f, isRead }: Request, nodes: readonly string[], nowMs: number): Lane | undefined {
    const isServed = nowMs - (this.#succeededMs.get(f) ?? -Infinity) < this.restMs;
    const isResting = ({ hasFailed, askedMs }: Standing): boolean =>
      isServed && hasFailed && nowMs - askedMs < this.restMs;
    const free = this.#lanes.filter(
      ({ node, carriesReads, isBusy }) =>
        !isBusy && carriesReads === isRead && nodes.includes(node) && !isResting(this.#standing(node, f)),
    );
    const lane = least(free, ({ node }) => this.#standing(node, f).turn);
    if (!lane) return undefined;
    lane.isBusy = true;
    Object.assign(this.#standing(lane.node, f), { askedMs: nowMs, turn: ++this.#turn });
    return lane;
  }

  release(lane: Lane, f: string, hasSucceeded: boolean, nowMs: number): void {
    lane.isBusy = false;
    this.#standing(lane.node, f).hasFailed = !hasSucceeded;
    if (hasSucceeded) this.#succeededMs.set(f, nowMs);
  }

  #standing(node: string, f: string): Standing {
    const name = `${node} ${f}`;
    const standing = this.#standings.get(name) ?? { askedMs: -Infinity, turn: 0, hasFailed: false };
    this.#standings.set(name, standing);
    return standing;
  }
}
