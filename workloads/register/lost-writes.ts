/** Compares each replica's final values with the history. It relies on the workload writing no value twice. */
import { group } from 'd3-array';
import { callsOf, type Call } from '../../checker/calls.ts';
import { inconsistency } from '../../checker/inconsistency.ts';
import type { CheckContext, Violation } from '../../checker/oracle.ts';
import { finalRegistersOf } from '../../checker/recovery/replicas.ts';
import type { HistoryEvent } from '../../model/records/history.ts';
import type { WorkloadCheck } from '../workload.ts';
import type { RegisterOperation, Value } from './operations.ts';

const UPDATES = ['write', 'cas'] as const;

type UpdateOperation = Extract<RegisterOperation, { f: (typeof UPDATES)[number] }>;

/** A write or cas that took effect, or may have. */
export interface Update extends Omit<Call<UpdateOperation>, 'invocation'> {
  readonly key: string;
  readonly value: number;
}

export function updatesIn(history: readonly HistoryEvent[]): Update[] {
  return [...callsOf<UpdateOperation>(history, UPDATES)]
    .filter(({ outcome }) => outcome.type !== 'fail')
    .map(({ invocation, outcome, invokedAt, returnedAt }) => {
      const value = invocation.f === 'cas' ? invocation.value[1] : invocation.value;
      return { outcome, invokedAt, returnedAt, key: invocation.key, value };
    });
}

/** The `f` of an operation that may have changed the key, and is neither a write nor a cas. */
export function otherWriterOf(key: string | undefined, { writersOf }: CheckContext): string | undefined {
  return writersOf(String(key ?? '')).find((f) => !UPDATES.some((own) => own === f));
}

/** An acknowledged update that must have replaced `final`, which therefore cannot be the last value. */
function findSuccessor(updates: readonly Update[], final: Value): Update | undefined {
  const finalAt = updates.find(({ value }) => value === final)?.returnedAt ?? -Infinity;
  return updates.find(
    ({ outcome, invokedAt }) =>
      outcome.type === 'ok' && (invokedAt > finalAt || (outcome.f === 'cas' && outcome.value[0] === final)),
  );
}

export const checkAcknowledgedWrites: WorkloadCheck = ({ history, recovery }, context) => {
  if (!recovery) return [];
  const updates = group(updatesIn(history), ({ key }) => key);
  const lost = new Map<string, unknown>();
  const unwritten = new Map<string, unknown>();

  for (const { node, values } of finalRegistersOf(recovery)) {
    if (!values) continue;
    for (const key of new Set([...updates.keys(), ...Object.keys(values)])) {
      const final = values[key] ?? null;
      // Lists, and the keys that other operations change, are for the checks of those operations.
      if ((typeof final === 'object' && final !== null) || otherWriterOf(key, context)) continue;
      const ofKey = updates.get(key) ?? [];
      if (final !== null && !ofKey.some(({ value }) => value === final)) {
        unwritten.set(key, { key, node, final });
        continue;
      }
      const successor = findSuccessor(ofKey, final);
      if (successor) lost.set(key, { key, node, final, acknowledged: successor.outcome });
    }
  }

  const report = (check: string, keys: Map<string, unknown>, problem: string): Violation[] =>
    inconsistency(check, `${problem} on ${keys.size} of ${updates.size} keys`, [...keys.values()]);
  return [
    ...report('lost-write', lost, 'an acknowledged write was lost'),
    ...report('unwritten-value', unwritten, 'a value was found that no successful or unknown write gave'),
  ];
};
