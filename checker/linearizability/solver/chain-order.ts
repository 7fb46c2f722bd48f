/** Puts chains in an order that real time allows, and in which each is replaced as early as the mismatches demand. */
import { NEVER } from './problem.ts';

/** How many chains ahead to look for one that can be brought forward. */
const REACH = 256;

/** A write, the cas operations that build on it, and the reads of their values. */
export interface Chain {
  /** When the write starts. */
  readonly start: number;
  /** The first end and the last start among all its steps. It must hold the key from the one to the other. */
  firstEnd: number;
  readonly lastStart: number;
  /** The last state, and the time by which another write must have replaced it. */
  readonly tail: number;
  readonly overBy: number;
  readonly casCount: number;
}

/** Sorts the chains so that each comes as late as real time allows. False if it allows no order. */
export function sortChains(chains: Chain[]): boolean {
  // Going backwards: a chain that would fall inside a span which another must hold has to come before that one.
  chains.sort((a, b) => b.firstEnd - a.firstEnd);
  const spans = chains.filter(({ firstEnd, lastStart }) => firstEnd < lastStart);
  let next = 0;
  for (const chain of chains) {
    while ((spans[next]?.firstEnd ?? -Infinity) > chain.firstEnd || spans[next] === chain) next++;
    const span = spans[next];
    if (!span || span.lastStart < chain.firstEnd) continue;
    if (span.firstEnd < chain.lastStart) return false;
    chain.firstEnd = span.firstEnd - 0.5;
  }
  chains.sort((a, b) => a.firstEnd - b.firstEnd);
  return true;
}

/**
 * Goes through the sorted chains, and returns one that it cannot replace in time. It is greedy, so another order may
 * still do better. `spares` are the starts of the unknown writes that nobody saw.
 */
export function findUnreplaced(chains: readonly Chain[], spares: number[]): Chain | undefined {
  spares.sort((a, b) => b - a);
  const broughtForward = new Set<Chain>();
  let holder: Chain | undefined;
  // The time by which whatever comes just before the holder must start.
  let slotBy = NEVER;
  const hand = (next: Chain | undefined): void => {
    slotBy = holder?.overBy ?? NEVER;
    holder = next;
  };

  for (const [index, chain] of chains.entries()) {
    if (broughtForward.has(chain)) continue;
    const fitsBefore =
      holder && chain.lastStart < holder.firstEnd && chain.start < slotBy && holder.start < chain.overBy;
    if (holder && fitsBefore && holder.overBy > chain.overBy) {
      slotBy = chain.overBy;
      continue;
    }
    if (holder && chain.start > holder.overBy) {
      const { overBy } = holder;
      const filler = chains
        .slice(index + 1, index + REACH)
        .find(
          (other) => other.start < overBy && other.lastStart < chain.firstEnd && !broughtForward.has(other),
        );
      if (filler) broughtForward.add(filler);
      else if ((spares.pop() ?? NEVER) > overBy) return holder;
      hand(filler);
    }
    hand(chain);
  }
  return holder && (spares.pop() ?? NEVER) > holder.overBy ? holder : undefined;
}
