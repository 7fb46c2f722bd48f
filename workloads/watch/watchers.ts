import type { Random } from '../../model/random.ts';
import { FIRST_REVISION, type Stream, type Watch } from './operations.ts';

/** Short streams test resuming, and long ones live through faults. */
const STREAM_MS = [30, 10_000] as const;

/** A watch that starts in the past is served from the store, where one that keeps up is served as writes happen. */
const REWIND_CHANCE = 0.2;
const LONGEST_REWIND = 100;

/** The watches of a stream share its buffers. */
const SHARING_CHANCE = 0.4;
const OTHER_WATCHES = [1, 300] as const;

const PROGRESS_CHANCE = 0.5;
const PROGRESS_EVERY_MS = [20, 1000] as const;

const STALL_CHANCE = 0.2;

/** Draws streams. When a watcher's stream ends, it resumes on whichever member is free. */
export class Watchers {
  /** The next revision of each watcher that has no stream. One is always waiting, so that watchers change members. */
  readonly #waiting = [FIRST_REVISION];

  constructor(private readonly random: Random) {}

  next(): Stream {
    const { random } = this;
    const next = this.#waiting.shift() ?? FIRST_REVISION;
    if (this.#waiting.length === 0) this.#waiting.push(FIRST_REVISION);
    const forMs = this.#draw(STREAM_MS);
    const spreadMs = this.#draw([1, forMs]);
    const other = (): Watch => ({
      from: this.#near(next),
      afterMs: random.integer(0, spreadMs),
      changes: [],
    });
    return {
      from: this.#near(next),
      forMs,
      changes: [],
      ...(random.chance(PROGRESS_CHANCE) && { progressEveryMs: this.#draw(PROGRESS_EVERY_MS) }),
      ...(random.chance(STALL_CHANCE) && { stallMs: random.integer(0, Math.floor(forMs / 2)) }),
      ...(random.chance(SHARING_CHANCE) && {
        others: Array.from({ length: this.#draw(OTHER_WATCHES) }, other),
      }),
    };
  }

  ended({ from, changes, bookmarks = [], compactedTo }: Stream): void {
    const reached = [changes.at(-1), bookmarks.at(-1)].map((last) => (last ? last.revision + 1 : from));
    this.#waiting.push(compactedTo ?? Math.max(...reached));
  }

  #near(revision: number): number {
    const rewind = this.random.chance(REWIND_CHANCE) ? this.random.integer(1, LONGEST_REWIND) : 0;
    return Math.max(revision - rewind, FIRST_REVISION);
  }

  #draw([least, most]: readonly [number, number]): number {
    return Math.round(this.random.logUniform(least, most));
  }
}
