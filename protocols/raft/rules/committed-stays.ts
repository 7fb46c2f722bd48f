import type { LogPosition } from '../../../model/message.ts';
import type { Violation } from '../../../checker/oracle.ts';
import { isBelow, keyOf, Memory, type Entry, type Rule, type Sent } from './rule.ts';

/** One of the entries that were sent for an index. */
interface Version extends LogPosition {
  /** The term of the entry before it, which with this entry's position fixes the whole log up to here. */
  readonly previousTerm?: string;
  /** The append of the highest term that held it. */
  carrier: Sent;
}

interface Slot {
  readonly versions: Version[];
  /** `byTerm` is the latest term in which the commit can have happened. */
  commit?: { readonly version: Version; readonly notice: Sent; readonly byTerm: string };
}

/**
 * No later leader sends another entry at a committed index.
 *
 * A deposed leader may still send appends of its old term, filled from a log and a commit index that have moved on.
 * So a commit index speaks only of the log that its own append shows, and may stem from any term that its sender knew.
 */
export class CommittedStays implements Rule {
  readonly #slots = new Memory<Slot>();
  readonly #knownTerms = new Memory<string>();

  delivered(message: Sent): void {
    this.#learnTerm(message.to, message);
  }

  sent(append: Sent, entries: readonly Entry[]): Violation | undefined {
    const knownTerm = this.#learnTerm(append.from, append);
    const { base, commit } = append.raft ?? {};
    const changed = entries.map((entry, place) => this.#note(append, entry, entries[place - 1] ?? base));
    const end = entries.at(-1) ?? base;
    if (end && commit !== undefined) {
      for (const [slot, version] of this.#newlyCommitted(append, end, BigInt(commit))) {
        slot.commit = { version, notice: append, byTerm: knownTerm };
        changed.push(slot);
      }
    }
    return changed.map(violationIn).find(Boolean);
  }

  /** Returns the highest term that the node knows of. */
  #learnTerm(node: string, message: Sent): string {
    const key = keyOf(message, node);
    const known = this.#knownTerms.get(key);
    if (known !== undefined && !isBelow(known, message.term)) return known;
    this.#knownTerms.set(key, message.term);
    return message.term;
  }

  #note(carrier: Sent, { index, term }: Entry, previous: LogPosition | undefined): Slot {
    const key = keyOf(carrier, index);
    const slot = this.#slots.get(key) ?? { versions: [] };
    this.#slots.set(key, slot);
    const version = slot.versions.find((each) => each.term === term);
    if (!version) slot.versions.push({ index, term, previousTerm: previous?.term, carrier });
    else if (isBelow(version.carrier.term, carrier.term)) version.carrier = carrier;
    return slot;
  }

  /** Walks down the sender's log from `end`, as far as it is known and not yet known to be committed. */
  *#newlyCommitted(append: Sent, end: LogPosition, commit: bigint): Generator<[Slot, Version]> {
    const slotAt = (index: bigint): Slot | undefined => this.#slots.get(keyOf(append, index));
    const last = BigInt(end.index);
    const highest = slotAt(commit < last ? commit : last);
    if (!highest || highest.commit) return;

    let term: string | undefined = end.term;
    for (let index = last; ; index--) {
      const slot = slotAt(index);
      const version = slot?.versions.find((each) => each.term === term);
      if (!slot || !version || slot.commit) return;
      if (index <= commit) yield [slot, version];
      term = version.previousTerm;
    }
  }
}

function violationIn({ versions, commit }: Slot): Violation | undefined {
  if (!commit) return;
  const { version: committed, notice, byTerm } = commit;
  const other = versions.find((version) => version !== committed && isBelow(byTerm, version.carrier.term));
  if (!other) return;
  const { index, term, carrier } = other;
  return {
    oracle: 'inconsistency',
    check: 'committed-entry-replaced',
    summary: `${carrier.from}, leading term ${carrier.term}, sent another entry at index ${index}, which ${notice.from} had committed`,
    evidence: {
      index,
      committedTerm: committed.term,
      otherTerm: term,
      messages: [...new Set([committed.carrier, notice, carrier])],
    },
  };
}
