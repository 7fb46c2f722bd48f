/** A race that one pass misses, the next may hit. This says how many a round needs. */
import { draftOf, recipeOf, type Recipe } from './draft.ts';

/** That a round misses. A trial must be cheap, and a result must hold on a machine where its race is rarer. */
const RISKS = { trial: 0.05, result: 0.001 };

const MOST_PASSES = 64;

/** No round is made longer than this. */
const LONG_ROUND_MS = 30_000;

/** How a recipe has done. */
export interface Tally {
  readonly hits: number;
  readonly misses: number;
  /** Of its last round, and of a miss if there was one: a crash cuts a round short, and a deadline draws it out. */
  readonly durationMs: number;
}

/** For one of `passes`. Two misses are added, since a recipe is picked for having done well. */
export function chanceOfAMiss({ hits, misses }: Tally, passes: number): number {
  return ((misses + 2) / (hits + misses + 2)) ** (1 / passes);
}

/** Nothing if it has enough passes, has never run, or cannot be given more. */
export function withMorePasses(recipe: Recipe, tally: Tally, use: keyof typeof RISKS): Recipe | undefined {
  if (recipe.sequence.length === 0 || tally.durationMs === 0) return undefined;
  const draft = draftOf(recipe);
  const wanted = Math.ceil(Math.log(1 / RISKS[use]) / Math.log(1 / chanceOfAMiss(tally, draft.repeat)));
  const affordable = Math.floor((draft.repeat * LONG_ROUND_MS) / tally.durationMs);
  const repeat = Math.min(wanted, affordable, MOST_PASSES);
  return repeat > draft.repeat ? recipeOf({ ...draft, repeat }) : undefined;
}
