/** How scenarios are drawn and changed. A choice that is left out here is drawn again when the scenario is expanded. */
import type { Random } from '../../model/random.ts';
import { SETUP_MOTIFS, type MAIN_MOTIFS, type Scenario } from './scenario.ts';
import type { MotifChoices } from './motif.ts';

const MOST_MOTIFS = 3;

/**
 * Shares of the rounds. Most of Raft is there for a change of leader, and so are most of its defects. Faults on single
 * messages have many variants, and cost a round hardly any time.
 */
const SHARES: Readonly<Record<keyof typeof MAIN_MOTIFS, number>> = {
  depose: 6,
  forge: 4,
  strike: 3,
  'crash-point': 2,
  contest: 1,
  crash: 1,
  lag: 1,
  loose: 1,
  replace: 1,
  strain: 1,
};
const WEIGHTED_MOTIFS = Object.entries(SHARES).flatMap(([motif, share]) => Array<string>(share).fill(motif));

const SECOND_MOTIF_CHANCE = 0.25;

/** A setup motif makes messages late, which matters only if the main motif changes the cluster meanwhile. */
const SETUP_CHANCES: Readonly<Record<string, number>> = { depose: 0.7, contest: 0.3, crash: 0.3, lag: 0.3 };

export function randomMotifs(random: Random): MotifChoices[] {
  const first = random.pick(WEIGHTED_MOTIFS);
  return [
    ...(random.chance(SETUP_CHANCES[first] ?? 0) ? [random.pick(Object.keys(SETUP_MOTIFS))] : []),
    first,
    ...(random.chance(SECOND_MOTIF_CHANCE) ? [random.pick(WEIGHTED_MOTIFS)] : []),
  ].map((motif) => ({ motif }));
}

/** A scenario whose workload may not be chosen yet. */
export type Draft = Pick<Scenario, 'motifs'> & Partial<Scenario>;

/** It is given one episode of a seed. */
type Mutation = (scenario: Scenario, random: Random) => Draft;

export const MUTATIONS: Readonly<Record<string, Mutation>> = {
  /** Forgets some choices, and perhaps the workload. */
  vary({ workload, motifs }, random) {
    const isKept = ([name]: [string, unknown]): boolean => name === 'motif' || random.chance(0.7);
    return {
      workload: random.chance(0.7) ? workload : undefined,
      motifs: motifs.map(
        (instance) => Object.fromEntries(Object.entries(instance).filter(isKept)) as MotifChoices,
      ),
    };
  },

  /** Keeps one motif as it was, among new ones. */
  recast({ workload, motifs }, random) {
    const kept = random.pick(motifs);
    const others = randomMotifs(random).filter(({ motif }) => motif !== kept.motif);
    return {
      workload,
      motifs: withSetupFirst(others.toSpliced(random.integer(0, others.length), 0, kept)),
    };
  },
};

function withSetupFirst(motifs: readonly MotifChoices[]): MotifChoices[] {
  const rankOf = ({ motif }: MotifChoices): number => (motif in SETUP_MOTIFS ? 0 : 1);
  return motifs.toSorted((one, other) => rankOf(one) - rankOf(other)).slice(0, MOST_MOTIFS);
}
