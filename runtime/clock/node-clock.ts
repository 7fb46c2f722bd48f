import { setTimeout as sleep } from 'node:timers/promises';
import type { Container } from '../runtime.ts';
import type { ClockCounts, ClockSetter } from './set-clocks.ts';

/** A new process has the true time until we find it. New ones are likeliest just after a start. */
const FIRST_POLL_MS = 5;
const LONGEST_POLL_MS = 200;

/** A pause may find a thread just where the code is to change. What these leave, the next poll takes up. */
const MOST_PAUSES = 10;

/** The threads of a process come to rest one by one. */
const MOST_LOOKS_IN_A_PAUSE = 10;
const LOOK_INTERVAL_MS = 2;

/** One node's wall clock during one run of a cluster: the sum of the shifts in force, on whichever processes it has. */
export class NodeClock {
  /** Each shift in force, with the most processes that have had it at once. */
  readonly #shifts = new Set<{ readonly ms: number; processes: number }>();
  readonly #setter: ClockSetter;
  #queue: Promise<unknown> = Promise.resolve();
  #timer: NodeJS.Timeout | undefined;
  #pollMs = FIRST_POLL_MS;
  /** Of a poll, which has no caller to tell. */
  #failure: Error | undefined;

  constructor(private readonly container: Container) {
    this.#setter = container.clockSetter();
  }

  /** Returns the way to undo it, which gives how many processes had it. */
  async shift(ms: number): Promise<() => Promise<number>> {
    const shift = { ms, processes: 0 };
    const undo = async (): Promise<number> => {
      this.#shifts.delete(shift);
      await this.#update();
      if (this.#failure) throw this.#failure;
      return shift.processes;
    };
    this.#shifts.add(shift);
    await this.#update().catch(async (error: unknown) => {
      await undo().catch(() => undefined);
      throw error;
    });
    return undo;
  }

  /** Keeps a pause or its end from falling into one of ours. */
  inTurn<Result>(action: () => Promise<Result>): Promise<Result> {
    const done = this.#queue.then(action);
    this.#queue = done.catch(() => undefined);
    return done;
  }

  onRevived(): void {
    this.#pollMs = FIRST_POLL_MS;
    this.#schedulePoll();
  }

  #update(): Promise<void> {
    return this.inTurn(async () => {
      const shifts = [...this.#shifts];
      const totalMs = shifts.reduce((sum, { ms }) => sum + ms, 0);
      try {
        let counts = await this.#setter.set(totalMs, false);
        for (let pauses = 0; counts.waiting > 0 && pauses < MOST_PAUSES; pauses++) {
          counts = await this.#setWhilePaused(totalMs);
        }
        for (const shift of shifts) shift.processes = Math.max(shift.processes, counts.shifted);
      } finally {
        if (shifts.length === 0) await this.#setter.close();
      }
      this.#schedulePoll();
    });
  }

  async #setWhilePaused(totalMs: number): Promise<ClockCounts> {
    // One that a fault has paused must stay so.
    const isOurPause = (await this.container.operate('pause')).processes > 0;
    try {
      let counts = await this.#setter.set(totalMs, true);
      for (let looks = 1; counts.waiting > 0 && looks < MOST_LOOKS_IN_A_PAUSE; looks++) {
        await sleep(LOOK_INTERVAL_MS);
        counts = await this.#setter.set(totalMs, true);
      }
      return counts;
    } finally {
      if (isOurPause) await this.container.operate('resume');
    }
  }

  #schedulePoll(): void {
    clearTimeout(this.#timer);
    if (this.#shifts.size === 0) return;
    const poll = (): void => {
      this.#pollMs = Math.min(2 * this.#pollMs, LONGEST_POLL_MS);
      this.#update().catch((error: unknown) => (this.#failure ??= error as Error));
    };
    this.#timer = setTimeout(poll, this.#pollMs);
  }
}
