/** A race that one pass misses, the next may hit. This says how many a round needs. */
import { max, sum } from 'd3-array';
import { endsEpisode, episodesOf, MOST_REPEATS } from '../../model/sequence/episodes.ts';
import type { Sequence } from '../../model/sequence/sequence.ts';
import { withoutEnding, type Draft } from './draft.ts';

/**
 * The risk that a round misses, and the longest round that it is worth. A trial must be cheap, and a result must hold
 * on a machine where its race is rarer.
 */
const USES = {
  trial: { risk: 0.05, longestMs: 30_000 },
  result: { risk: 0.005, longestMs: 120_000 },
};

/** How a recipe has done. */
export interface Tally {
  readonly hits: number;
  readonly misses: number;
  /** For all passes of its last round, and of a miss if there was one: a missed deadline draws a round out. */
  readonly durationMs: number;
}

/** A crash, or a cluster that does not recover, ends a round early. A build without the defect makes every pass. */
export function timeOfAllPasses(sequence: Sequence, fired: readonly number[], durationMs: number): number {
  const episodes = episodesOf(sequence);
  let place = 0;
  const begun = sum(episodes, ({ steps }) =>
    max(steps, ({ times }) => Math.ceil((fired[place++] ?? 0) / times)),
  );
  return begun > 0 ? (durationMs * sum(episodes, ({ repeat }) => repeat)) / begun : durationMs;
}

/** For a round. Two misses are added, since a recipe is picked for having done well. */
export function chanceOfAMiss({ hits, misses }: Tally): number {
  return (misses + 2) / (hits + misses + 2);
}

/** The last episode gets `repeat` passes, and the others grow or shrink alike, since the race may be in any. */
export function withPasses(draft: Draft, repeat: number): Draft {
  const steps = draft.steps.map((step) => {
    if (!step || !endsEpisode(step)) return step;
    const own = Math.min(Math.ceil(((step.repeat ?? 1) * repeat) / draft.repeat), MOST_REPEATS);
    return { ...withoutEnding(step), ...(own > 1 ? { repeat: own } : { heal: true }) };
  });
  return { ...draft, steps, repeat };
}

/** Nothing if it has enough passes, has never run, or cannot be given more. */
export function withMorePasses(draft: Draft, tally: Tally, use: keyof typeof USES): Draft | undefined {
  if (!draft.steps.some(Boolean) || tally.durationMs === 0) return undefined;
  const { risk, longestMs } = USES[use];
  const wanted = Math.ceil((draft.repeat * Math.log(1 / risk)) / Math.log(1 / chanceOfAMiss(tally)));
  const affordable = Math.floor((draft.repeat * longestMs) / tally.durationMs);
  const repeat = Math.min(wanted, affordable, MOST_REPEATS);
  return repeat > draft.repeat ? withPasses(draft, repeat) : undefined;
}
