/** Compares each replica's final values with the history. It relies on the workload writing no value twice. */
import type { HistoryEvent, Value } from '../model/history.ts';
import { MOST_EXAMPLES } from './oracle.ts';
import type { Check, Violation } from './oracle.ts';

/** A write or cas that took effect, or may have. Times are line numbers in the history. */
interface Update {
  readonly event: HistoryEvent;
  readonly value: number;
  readonly invokedAt: number;
  /** Endless where the outcome is unknown, since the update may then land at any later time. */
  readonly acknowledgedAt: number;
}

function updatesByKey(history: readonly HistoryEvent[]): Map<string, Update[]> {
  const updates = new Map<string, Update[]>();
  const add = (event: HistoryEvent, invokedAt: number, acknowledgedAt: number): void => {
    if ((event.f !== 'write' && event.f !== 'cas') || event.type === 'fail') return;
    const value = event.f === 'cas' ? event.value[1] : event.value;
    const ofKey = updates.get(event.key) ?? [];
    ofKey.push({ event, value, invokedAt, acknowledgedAt });
    updates.set(event.key, ofKey);
  };

  const open = new Map<number, { event: HistoryEvent; line: number }>();
  history.forEach((event, line) => {
    if (event.type === 'invoke') {
      open.set(event.process, { event, line });
    } else {
      add(event, open.get(event.process)?.line ?? line, event.type === 'ok' ? line : Infinity);
      open.delete(event.process);
    }
  });
  for (const { event, line } of open.values()) add(event, line, Infinity);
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

export const checkAcknowledgedWrites: Check = ({ history, aftermath }) => {
  const updates = updatesByKey(history);
  const lost = new Map<string, unknown>();
  const unwritten = new Map<string, unknown>();

  for (const { node, values } of aftermath?.replicas ?? []) {
    if (!values) continue;
    for (const key of new Set([...updates.keys(), ...Object.keys(values)])) {
      const final = values[key] ?? null;
      if (typeof final === 'object' && final !== null) continue;
      const ofKey = updates.get(key) ?? [];
      if (final !== null && !ofKey.some(({ value }) => value === final)) {
        unwritten.set(key, { key, node, final });
        continue;
      }
      const successor = findSuccessor(ofKey, final);
      if (successor) lost.set(key, { key, node, final, acknowledged: successor.event });
    }
  }

  const report = (check: string, keys: Map<string, unknown>, problem: string): Violation[] => {
    const evidence = { examples: [...keys.values()].slice(0, MOST_EXAMPLES) };
    const summary = `${problem} on ${keys.size} of ${updates.size} keys`;
    return keys.size > 0 ? [{ oracle: 'inconsistency', check, summary, evidence }] : [];
  };
  return [
    ...report('lost-write', lost, 'an acknowledged write was lost'),
    ...report('unwritten-value', unwritten, 'a value was found that no successful or unknown write gave'),
  ];
};
