/** Compares each replica's final values with the history. It relies on the workload writing no value twice. */
import { callsOf } from '../../checker/calls.ts';
import { inconsistency } from '../../checker/inconsistency.ts';
import type { CheckContext, Violation } from '../../checker/oracle.ts';
import type { HistoryEvent } from '../../model/records/history.ts';
import type { WorkloadCheck } from '../workload.ts';
import type { RegisterOperation, Value } from './operations.ts';

const UPDATES = ['write', 'cas'] as const;

type UpdateOperation = Extract<RegisterOperation, { f: (typeof UPDATES)[number] }>;

/** A write or cas that took effect, or may have. Times are positions in the history. */
export interface Update {
  readonly event: HistoryEvent<UpdateOperation>;
  readonly value: number;
  readonly invokedAt: number;
  /** Infinite where the outcome is unknown, since the update may then land at any later time. */
  readonly acknowledgedAt: number;
}

export function updatesByKey(history: readonly HistoryEvent[]): Map<string, Update[]> {
  const updates = new Map<string, Update[]>();
  for (const { invocation, outcome, invokedAt, returnedAt } of callsOf<UpdateOperation>(history, UPDATES)) {
    if (outcome.type === 'fail') continue;
    const value = invocation.f === 'cas' ? invocation.value[1] : invocation.value;
    const ofKey = updates.get(invocation.key) ?? [];
    ofKey.push({ event: outcome, value, invokedAt, acknowledgedAt: returnedAt });
    updates.set(invocation.key, ofKey);
  }
  return updates;
}

/** The `f` of an operation that may have changed the key, and is neither a write nor a cas. */
export function otherWriterOf(key: string | undefined, { writersOf }: CheckContext): string | undefined {
  return writersOf(String(key ?? '')).find((f) => !UPDATES.some((own) => own === f));
}

/** An acknowledged update that must have replaced `final`, which therefore cannot be the last value. */
function findSuccessor(updates: readonly Update[], final: Value): Update | undefined {
  const finalAt = updates.find(({ value }) => value === final)?.acknowledgedAt ?? -Infinity;
  return updates.find(
    ({ event, invokedAt }) =>
      event.type === 'ok' && (invokedAt > finalAt || (event.f === 'cas' && event.value[0] === final)),
  );
}

export const checkAcknowledgedWrites: WorkloadCheck = ({ history, recovery }, context) => {
  if (!recovery) return [];
  const updates = updatesByKey(history);
  const lost = new Map<string, unknown>();
  const unwritten = new Map<string, unknown>();

  for (const { node, values } of recovery.replicas) {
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
      if (successor) lost.set(key, { key, node, final, acknowledged: successor.event });
    }
  }

  const report = (check: string, keys: Map<string, unknown>, problem: string): Violation[] =>
    inconsistency(check, `${problem} on ${keys.size} of ${updates.size} keys`, [...keys.values()]);
  return [
    ...report('lost-write', lost, 'an acknowledged write was lost'),
    ...report('unwritten-value', unwritten, 'a value was found that no successful or unknown write gave'),
  ];
};
