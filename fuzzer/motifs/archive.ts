import { getOrInsert } from '../../model/maps.ts';
import type { Random } from '../../model/random.ts';
import type { Sequence } from '../../model/sequence/sequence.ts';
import { best } from '../best.ts';
import { partsOf } from '../coverage/states.ts';

/** A longer one seldom leads to the same state twice. */
const LONGEST_PREFIX = 6;

/** The first steps of an episode, and the round in which they ran. */
export interface Prefix {
  readonly steps: Sequence;
  readonly round: number;
}

interface Entry {
  readonly state: string;
  /** The rounds that reached the state, and the episodes that went on from its prefix. */
  visits: number;
  prefix?: Prefix;
}

/** For each state, the shortest prefix that has reached it. */
export class Archive {
  /** By the part of the protocol that they belong to, and then by state. */
  readonly #entries = new Map<string, Map<string, Entry>>();

  /** Without a prefix, the states only count as visited. */
  add(states: readonly string[], prefix: Prefix | undefined): void {
    for (const state of states) {
      const part = partsOf(state).topic.replace(/^(pre|empty)-|-reply$/g, '');
      const entries = getOrInsert(this.#entries, part, () => new Map<string, Entry>());
      const entry = getOrInsert(entries, state, (): Entry => ({ state, visits: 0 }));
      entry.visits++;
      if (prefix && prefix.steps.length <= (entry.prefix?.steps.length ?? LONGEST_PREFIX)) {
        entry.prefix = prefix;
      }
    }
  }

  /** A state and the way to it. Each part of the protocol is as likely as any other, however few states it has. */
  select(random: Random): (Prefix & { readonly state: string }) | undefined {
    const parts = [...this.#entries.values()]
      .map((entries) => [...entries.values()].filter(({ prefix }) => prefix))
      .filter(({ length }) => length > 0);
    if (parts.length === 0) return undefined;
    // The largest of these keys belongs to each entry with a chance in proportion to 1 / visits².
    const entry = best(random.pick(parts), ({ visits }) => Math.log(random.fraction()) * visits ** 2);
    // One prefix often reaches many rare states, and must not get a turn for each.
    for (const each of parts.flat()) if (each.prefix === entry.prefix) each.visits++;
    return entry.prefix && { ...entry.prefix, state: entry.state };
  }
}
