import type { Violation } from '../../../checker/oracle.ts';
import { isAppend, keyOf, Memory, type Rule, type Sent } from './rule.ts';

/** Leaders in different terms at one moment are legal; two in one term never are. */
export class OneLeader implements Rule {
  readonly #firstClaims = new Memory<Sent>();

  sent(claim: Sent): Violation | undefined {
    if (!isAppend(claim.message) && claim.message !== 'heartbeat' && claim.message !== 'snapshot') return;
    const key = keyOf(claim, claim.term);
    const first = this.#firstClaims.get(key);
    if (!first) this.#firstClaims.set(key, claim);
    if (!first || first.from === claim.from) return;
    return {
      oracle: 'cluster-status',
      check: 'two-leaders',
      summary: `${first.from} and ${claim.from} both led term ${claim.term}`,
      evidence: { messages: [first, claim] },
    };
  }
}
