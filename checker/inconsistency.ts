import { MOST_EXAMPLES } from './oracle.ts';
import type { Violation } from './oracle.ts';

/** One finding for all the examples of a broken rule, or none if there are none. */
export function inconsistency(check: string, summary: string, examples: readonly unknown[]): Violation[] {
  if (examples.length === 0) return [];
  return [
    { oracle: 'inconsistency', check, summary, evidence: { examples: examples.slice(0, MOST_EXAMPLES) } },
  ];
}
