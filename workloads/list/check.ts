/** Compares each replica's final lists with the appends in the history, whose values are unique. */
import { MOST_EXAMPLES } from '../../checker/oracle.ts';
import type { Check, Violation } from '../../checker/oracle.ts';

const PROBLEMS = {
  'duplicate-insert': 'inserted more than once by a single request',
  'lost-insert': 'acknowledged but missing',
  'unwritten-insert': 'present though no successful or unknown insert gave them',
};

export const checkLists: Check = ({ history, recovery }) => {
  // The last event of each append tells its outcome; one that is still an `invoke` may have happened.
  const outcomes = new Map<string, Map<number, string>>();
  for (const { f, key, value, type } of history) {
    if (f === 'append') outcomes.set(key, (outcomes.get(key) ?? new Map<number, string>()).set(value, type));
  }

  const found = new Map<string, Map<number, object>>();
  for (const { node, values } of recovery?.replicas ?? []) {
    for (const [key, appends] of values ? outcomes : []) {
      const copies = new Map<number, number>();
      for (const value of [values?.[key] ?? []].flat()) copies.set(value, (copies.get(value) ?? 0) + 1);
      for (const value of new Set([...appends.keys(), ...copies.keys()])) {
        const example = {
          node,
          key,
          value,
          copies: copies.get(value) ?? 0,
          outcome: appends.get(value) ?? 'never sent',
        };
        const check = problemOf(example);
        if (check) found.set(check, (found.get(check) ?? new Map<number, object>()).set(value, example));
      }
    }
  }

  return Object.entries(PROBLEMS).flatMap(([check, problem]): Violation[] => {
    const examples = [...(found.get(check)?.values() ?? [])];
    const evidence = { examples: examples.slice(0, MOST_EXAMPLES) };
    const summary = `${examples.length} value(s) were ${problem}`;
    return examples.length > 0 ? [{ oracle: 'inconsistency', check, summary, evidence }] : [];
  });
};

function problemOf({
  copies,
  outcome,
}: {
  copies: number;
  outcome: string;
}): keyof typeof PROBLEMS | undefined {
  if (copies > 1) return 'duplicate-insert';
  if (copies === 0) return outcome === 'ok' ? 'lost-insert' : undefined;
  return outcome === 'fail' || outcome === 'never sent' ? 'unwritten-insert' : undefined;
}
