/** Runs drafts side by side, and counts how often each has shown the failure. */
import { recipeOf, type Draft, type Recipe } from './draft.ts';
import type { Tally } from './passes.ts';

/** What a round says about a recipe. */
export type Trial = { readonly shows: boolean; readonly durationMs: number } | 'stop';

export interface Rounds {
  /** How many can run at once just now. */
  width(): number;
  attempt(recipe: Recipe): Promise<Trial>;
}

export class Trials {
  /** Set once the rounds have run out. No draft shows after that. */
  isStopped = false;
  readonly #tallies = new Map<string, Tally>();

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

  /** Whether each comes to that many hits before that many misses, its earlier rounds included. They share the clusters. */
  whichReach(drafts: readonly Draft[], hits: number, misses: number): Promise<boolean[]> {
    const lanes = Math.max(Math.floor(this.width / drafts.length), 1);
    return Promise.all(drafts.map((draft) => this.#reaches(draft, hits, misses, lanes)));
  }

  async run(draft: Draft): Promise<void> {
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

  /** Clusters that would stand idle run the rounds that may be needed next. */
  async #reaches(draft: Draft, hits: number, misses: number, lanes: number): Promise<boolean> {
    for (;;) {
      const tally = this.tallyOf(draft);
      if (tally.hits >= hits || tally.misses >= misses || this.isStopped) return tally.hits >= hits;
      const undecided = hits - tally.hits + misses - tally.misses - 1;
      await Promise.all(Array.from({ length: Math.min(undecided, lanes) }, () => this.run(draft)));
    }
  }
}

export function keyOf(draft: Draft): string {
  return JSON.stringify(recipeOf(draft));
}
