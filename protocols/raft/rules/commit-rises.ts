import type { Violation } from '../../../checker/oracle.ts';
import { isAppend, isBelow, keyOf, Memory, type Rule, type Sent } from './rule.ts';

/** Among one term's appends on one connection, the commit index never falls. Heartbeats may carry a lower one. */
export class CommitRises implements Rule {
  readonly #latest = new Memory<{ readonly append: Sent; readonly commit: string }>();

  sent(append: Sent): Violation | undefined {
    const { commit, isUnordered } = append.raft ?? {};
    if (!isAppend(append.message) || commit === undefined || isUnordered) return;
    const key = keyOf(append, append.connection, append.from, append.term);
    const before = this.#latest.get(key);
    this.#latest.set(key, { append, commit });
    if (!before || !isBelow(commit, before.commit)) return;
    return {
      oracle: 'inconsistency',
      check: 'commit-fell',
      summary: `${append.from} lowered its commit index from ${before.commit} to ${commit} in term ${append.term}`,
      evidence: { messages: [before.append, append] },
    };
  }
}
