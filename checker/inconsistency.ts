import { MOST_EXAMPLES, type Violation } from './oracle.ts';

/** One finding for all the examples of a broken rule, or none if there are none. */
export function inconsistency(check: string, summary: string, examples: readonly unknown[]): Violation[] {
  if (examples.length === 0) return [];
  return [
    { oracle: 'inconsistency', check, summary, evidence: { examples: examples.slice(0, MOST_EXAMPLES) } },
  ];
}

/** One example of a broken rule. */
export interface Breach<Problems> {
  readonly check: keyof Problems;
  readonly example: object;
}

/** One finding for each rule that was broken. `problems` has, by check, what follows the count in its summary. */
export function inconsistencies<Problems extends Record<string, string>>(
  problems: Problems,
  breaches: readonly Breach<Problems>[],
): Violation[] {
  return Object.entries(problems).flatMap(([check, problem]) => {
    const examples = breaches.filter((breach) => breach.check === check).map(({ example }) => example);
    return inconsistency(check, `${examples.length} ${problem}`, examples);
  });
}
