/** How plots are drawn and changed. A choice that is left out here is made anew when the plot is written. */
import type { Random } from '../../model/random.ts';
import { PRELUDES } from './plot.ts';
import type { EVENTS, Plot } from './plot.ts';
import type { Instance } from './choices.ts';

const MOST_MOTIFS = 3;

/**
 * Shares of the rounds. Most of Raft is there for a change of leader, and so are most of its defects. Faults on single
 * messages have many variants, and cost a round hardly any time.
 */
const SHARES: Readonly<Record<keyof typeof EVENTS, number>> = {
  depose: 6,
  forge: 4,
  strike: 3,
  contest: 1,
  crash: 1,
  lag: 1,
  loose: 1,
  strain: 1,
};
const LOTS = Object.entries(SHARES).flatMap(([motif, share]) => Array<string>(share).fill(motif));

const SECOND_EVENT_CHANCE = 0.25;

/** Late messages do harm only where something has changed meanwhile. */
const PRELUDE_CHANCES: Readonly<Record<string, number>> = { depose: 0.7, contest: 0.3, crash: 0.3, lag: 0.3 };

export function randomMotifs(random: Random): Instance[] {
  const first = random.pick(LOTS);
  return [
    ...(random.chance(PRELUDE_CHANCES[first] ?? 0) ? [random.pick(Object.keys(PRELUDES))] : []),
    first,
    ...(random.chance(SECOND_EVENT_CHANCE) ? [random.pick(LOTS)] : []),
  ].map((motif) => ({ motif }));
}

/** A plot whose workload may be open too. */
export type Draft = Pick<Plot, 'motifs'> & Partial<Plot>;

type Mutation = (plot: Plot, random: Random) => Draft;

export const MUTATIONS: Readonly<Record<string, Mutation>> = {
  /** Forgets some choices, and perhaps the workload. */
  vary({ workload, motifs }, random) {
    const isKept = ([name]: [string, unknown]): boolean => name === 'motif' || random.chance(0.7);
    return {
      workload: random.chance(0.7) ? workload : undefined,
      motifs: motifs.map(
        (instance) => Object.fromEntries(Object.entries(instance).filter(isKept)) as Instance,
      ),
    };
  },

  /** Keeps one motif as it was, among new ones. */
  recast({ workload, motifs }, random) {
    const kept = random.pick(motifs);
    const others = randomMotifs(random).filter(({ motif }) => motif !== kept.motif);
    return {
      workload,
      motifs: withPreludesFirst(others.toSpliced(random.integer(0, others.length), 0, kept)),
    };
  },
};

function withPreludesFirst(motifs: readonly Instance[]): Instance[] {
  const rankOf = ({ motif }: Instance): number => (motif in PRELUDES ? 0 : 1);
  return motifs.toSorted((one, other) => rankOf(one) - rankOf(other)).slice(0, MOST_MOTIFS);
}
