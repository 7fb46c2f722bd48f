/** Compares each replica's final lists with the appends in the history, whose values are unique. */
import { callsOf } from '../../checker/calls.ts';
import { inconsistency } from '../../checker/inconsistency.ts';
import type { Check } from '../../checker/oracle.ts';
import type { Append } from './operations.ts';

const PROBLEMS = {
  'duplicate-insert': 'inserted more than once by a single request',
  'lost-insert': 'acknowledged but missing',
  'unwritten-insert': 'present though no successful or unknown insert gave them',
};

export interface Example {
  readonly node: string;
  readonly key: string;
  readonly value: number;
  readonly copies: number;
  /** The `type` of the append's last line, or "never sent". */
  readonly outcome: string;
}

export const checkLists: Check = ({ history, recovery }) => {
  if (!recovery) return [];
  const outcomes = new Map<string, Map<number, string>>();
  for (const { outcome } of callsOf<Append>(history, ['append'])) {
    const { key, value, type } = outcome;
    outcomes.set(key, (outcomes.get(key) ?? new Map<number, string>()).set(value, type));
  }

  const found = new Map<string, Map<number, Example>>();
  for (const { node, values } of recovery.replicas) {
    for (const [key, appends] of values ? outcomes : []) {
      const copies = new Map<number, number>();
      for (const value of [values?.[key] ?? []].flat()) copies.set(value, (copies.get(value) ?? 0) + 1);
      for (const value of new Set([...appends.keys(), ...copies.keys()])) {
        const outcome = appends.get(value) ?? 'never sent';
        const example = { node, key, value, copies: copies.get(value) ?? 0, outcome };
        const check = problemOf(example);
        if (check) found.set(check, (found.get(check) ?? new Map<number, Example>()).set(value, example));
      }
    }
  }

  return Object.entries(PROBLEMS).flatMap(([check, problem]) => {
    const examples = [...(found.get(check)?.values() ?? [])];
    return inconsistency(check, `${examples.length} value(s) were ${problem}`, examples);
  });
};

function problemOf({ copies, outcome }: Example): keyof typeof PROBLEMS | undefined {
  if (copies > 1) return 'duplicate-insert';
  if (copies === 0) return outcome === 'ok' ? 'lost-insert' : undefined;
  return outcome === 'fail' || outcome === 'never sent' ? 'unwritten-insert' : undefined;
}
