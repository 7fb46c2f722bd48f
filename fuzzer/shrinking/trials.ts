/** Runs drafts side by side, and counts how often each has shown the failure. */
import { recipeOf, type Draft, type Recipe } from './draft.ts';
import type { Tally } from './passes.ts';

/** What a round says about a recipe. The time is that of all its passes. */
export interface Trial {
  readonly shows: boolean;
  readonly durationMs: number;
}

export interface Rounds {
  /** How many can run at once just now. */
  width(): number;
  /** Resolves when the width is worth another look, although no round has ended. */
  pause(): Promise<unknown>;
  attempt(recipe: Recipe): Promise<Trial | 'stop'>;
}

export type Goal = Pick<Tally, 'hits' | 'misses'>;

export class Trials {
  /** Set once the rounds have run out. No draft shows after that. */
  isStopped = false;
  readonly #tallies = new Map<string, Tally>();
  /** Each round that is under way, with the key of its draft. */
  readonly #running = new Map<Promise<void>, string>();

  constructor(private readonly rounds: Rounds) {}

  get width(): number {
    return Math.max(this.rounds.width(), 1);
  }

  tallyOf(draft: Draft): Tally {
    return this.#tallies.get(keyOf(draft)) ?? { hits: 0, misses: 0, durationMs: 0 };
  }

  /** Whether it has shown that often, and never missed. */
  isSteady(draft: Draft, hits: number): boolean {
    const tally = this.tallyOf(draft);
    return tally.hits >= hits && tally.misses === 0;
  }

  /** The rounds that it has under way. */
  runningOf(draft: Draft): number {
    const key = keyOf(draft);
    return [...this.#running.values()].filter((each) => each === key).length;
  }

  /** Whether it has come to the goal's hits before its misses. Undefined while it has come to neither. */
  hasMet(draft: Draft, goal: Goal): boolean | undefined {
    const { hits, misses } = this.tallyOf(draft);
    return hits >= goal.hits || (misses >= goal.misses ? false : undefined);
  }

  /** Whether it needs another round, even if all that it has under way hit. */
  lacksRound(draft: Draft, goal: Goal): boolean {
    const { hits } = this.tallyOf(draft);
    return this.hasMet(draft, goal) === undefined && hits + this.runningOf(draft) < goal.hits;
  }

  async meets(draft: Draft, goal: Goal): Promise<boolean> {
    await this.runUntil(
      () => this.hasMet(draft, goal) !== undefined,
      () => (this.lacksRound(draft, goal) ? draft : undefined),
    );
    return this.hasMet(draft, goal) === true;
  }

  /**
   * Gives each cluster that comes free the `next` draft, so that none waits for another's slow round. It ends early if
   * nothing is left to run. Rounds that are under way at its end go on.
   */
  async runUntil(isDone: () => boolean, next: () => Draft | undefined): Promise<void> {
    while (!isDone()) {
      for (let draft; !this.isStopped && this.#running.size < this.width && (draft = next());) {
        const round: Promise<void> = this.#run(draft).then(() => void this.#running.delete(round));
        this.#running.set(round, keyOf(draft));
      }
      if (this.#running.size === 0) return;
      await Promise.race([...this.#running.keys(), this.rounds.pause()]);
    }
  }

  async allEnded(): Promise<void> {
    await Promise.all(this.#running.keys());
  }

  async #run(draft: Draft): Promise<void> {
    const trial = await this.rounds.attempt(recipeOf(draft));
    if (trial === 'stop') {
      this.isStopped = true;
      return;
    }
    const { hits, misses, durationMs } = this.tallyOf(draft);
    const tally = trial.shows
      ? { hits: hits + 1, misses, durationMs: misses > 0 ? durationMs : trial.durationMs }
      : { hits, misses: misses + 1, durationMs: trial.durationMs };
    this.#tallies.set(keyOf(draft), tally);
  }
}

const keys = new WeakMap<Draft, string>();

export function keyOf(draft: Draft): string {
  const key = keys.get(draft) ?? JSON.stringify(recipeOf(draft));
  keys.set(draft, key);
  return key;
}
