/** How plots are drawn and changed. A choice that is left out here is made anew when the plot is written. */
import type { Random } from '../random.ts';
import { EVENTS, PRELUDES } from './plot.ts';
import type { Plot } from './plot.ts';
import type { Instance } from './scene.ts';

const MOST_MOTIFS = 4;

const PRELUDE_CHANCE = 0.4;
const SECOND_EVENT_CHANCE = 0.3;
const LINGER_CHANCE = 0.1;

/** Most of Raft is there for a change of leader, and so are most of its defects. */
const EVENT_NAMES = [...Object.keys(EVENTS), 'depose', 'depose'];

export function randomMotifs(random: Random): Instance[] {
  return [
    ...(random.chance(PRELUDE_CHANCE) ? [random.pick(Object.keys(PRELUDES))] : []),
    random.pick(EVENT_NAMES),
    ...(random.chance(SECOND_EVENT_CHANCE) ? [random.pick(EVENT_NAMES)] : []),
    ...(random.chance(LINGER_CHANCE) ? ['linger'] : []),
  ].map((motif) => ({ motif }));
}

type Mutation = (plot: Plot, random: Random, drawWorkload: () => string) => Plot;

export const MUTATIONS: Readonly<Record<string, Mutation>> = {
  /** Forgets some choices, and perhaps the workload. */
  vary({ workload, motifs }, random, drawWorkload) {
    const isKept = ([name]: [string, unknown]): boolean => name === 'motif' || random.chance(0.7);
    return {
      workload: random.chance(0.7) ? workload : drawWorkload(),
      motifs: motifs.map(
        (instance) => Object.fromEntries(Object.entries(instance).filter(isKept)) as Instance,
      ),
    };
  },

  /** Keeps one motif as it was, among new ones. */
  recast({ workload, motifs }, random) {
    const kept = random.pick(motifs);
    const others = randomMotifs(random).filter(({ motif }) => motif !== kept.motif);
    return { workload, motifs: inOrder(others.toSpliced(random.integer(0, others.length), 0, kept)) };
  },
};

/** Preludes come first, and lingering last. */
function inOrder(motifs: readonly Instance[]): Instance[] {
  const rankOf = ({ motif }: Instance): number => (motif in PRELUDES ? 0 : motif in EVENTS ? 1 : 2);
  return motifs.toSorted((one, other) => rankOf(one) - rankOf(other)).slice(0, MOST_MOTIFS);
}
