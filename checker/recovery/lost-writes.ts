/** Compares each replica's final values with the history. It relies on the workload writing no value twice. */
import type { HistoryEvent, Value } from '../../model/records/history.ts';
import { callsOf } from '../calls.ts';
import { inconsistency } from '../inconsistency.ts';
import type { Check, Violation } from '../oracle.ts';

/** A write or cas that took effect, or may have. Times are line numbers in the history. */
interface Update {
  readonly event: HistoryEvent;
  readonly value: number;
  readonly invokedAt: number;
  /** Endless where the outcome is unknown, since the update may then land at any later time. */
  readonly acknowledgedAt: number;
}

export function updatesByKey(history: readonly HistoryEvent[]): Map<string, Update[]> {
  const updates = new Map<string, Update[]>();
  for (const { outcome: event, invokedAt, returnedAt } of callsOf(history)) {
    if ((event.f !== 'write' && event.f !== 'cas') || event.type === 'fail') continue;
    const value = event.f === 'cas' ? event.value[1] : event.value;
    const ofKey = updates.get(event.key) ?? [];
    ofKey.push({ event, value, invokedAt, acknowledgedAt: returnedAt });
    updates.set(event.key, ofKey);
  }
  return updates;
}

/** An acknowledged update that must have replaced `final`, which therefore cannot be the last value. */
function findSuccessor(updates: readonly Update[], final: Value): Update | undefined {
  const finalAt = updates.find(({ value }) => value === final)?.acknowledgedAt ?? -Infinity;
  return updates.find(
    ({ event, invokedAt }) =>
      event.type === 'ok' && (invokedAt > finalAt || (event.f === 'cas' && event.value[0] === final)),
  );
}

export const checkAcknowledgedWrites: Check = ({ history, recovery }) => {
  const updates = updatesByKey(history);
  // The keys of transactions have a check of their own.
  const transacted = new Set(
    history.flatMap(({ f, value }) => (f === 'txn' ? Object.keys(value.write) : [])),
  );
  const lost = new Map<string, unknown>();
  const unwritten = new Map<string, unknown>();

  for (const { node, values } of recovery?.replicas ?? []) {
    if (!values) continue;
    for (const key of new Set([...updates.keys(), ...Object.keys(values)])) {
      const final = values[key] ?? null;
      if (transacted.has(key) || (typeof final === 'object' && final !== null)) continue;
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
