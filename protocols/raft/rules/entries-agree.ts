import type { Violation } from '../../../checker/oracle.ts';
import { keyOf, Memory, type Entry, type Rule, type Sent } from './rule.ts';

/** An index and a term name one entry, whoever sends it. */
export class EntriesAgree implements Rule {
  readonly #firstSeen = new Memory<{ readonly append: Sent; readonly digest: string }>();

  sent(append: Sent, entries: readonly Entry[]): Violation | undefined {
    for (const { index, term, digest } of entries) {
      // No leader makes this entry: each founder may write the member list there, in an order of its own.
      if (index === '1' && term === '1') continue;
      const key = keyOf(append, index, term);
      const first = this.#firstSeen.get(key);
      if (!first) this.#firstSeen.set(key, { append, digest });
      if (!first || first.digest === digest) continue;
      return {
        oracle: 'inconsistency',
        check: 'entries-differ',
        summary: `two appends held different entries at index ${index} of term ${term}`,
        evidence: { index, term, digests: [first.digest, digest], messages: [first.append, append] },
      };
    }
  }
}
