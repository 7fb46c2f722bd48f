import type { Violation } from '../../../checker/oracle.ts';
import { forgetSender, keyOf, Memory, type Rule, type Sent } from './rule.ts';

/**
 * A voter grants one candidate in a term, however often it restarts. Asking for votes is not counted as a vote for
 * oneself: a candidate may ask before it has stored that vote, and then crash.
 */
export class OneVote implements Rule {
  readonly #askedTerms = new Memory<string>();
  readonly #firstGrants = new Memory<Sent>();

  forget(node: string): void {
    forgetSender(this.#firstGrants, node);
  }

  sent(message: Sent): Violation | undefined {
    if (message.message !== 'vote' && message.message !== 'vote-reply') return;
    const turn = message.raft?.turn;
    const pairKey = keyOf(message, message.connection, turn ?? '');
    if (message.message === 'vote' && turn !== undefined) this.#askedTerms.set(pairKey, message.term);
    if (message.message !== 'vote-reply' || !message.raft?.accepts) return;

    // A paired reply may carry the term that the voter had before it read the request.
    const term = turn === undefined ? message.term : this.#askedTerms.get(pairKey);
    if (term === undefined) return;
    const key = keyOf(message, message.from, term);
    const first = this.#firstGrants.get(key);
    if (!first) this.#firstGrants.set(key, message);
    if (!first || first.to === message.to) return;
    return {
      oracle: 'cluster-status',
      check: 'two-votes',
      summary: `${message.from} voted for both ${first.to} and ${message.to} in term ${term}`,
      evidence: { messages: [first, message] },
    };
  }
}
