/**
 * A read that names a `level` may be as old as it likes: no system here bounds that, or promises that one member's
 * answers never go back. What each does promise is that the value was committed.
 */
import { callsOf } from './calls.ts';
import { inconsistency } from './inconsistency.ts';
import { updatesByKey } from './recovery/lost-writes.ts';
import type { Check } from './oracle.ts';

export const checkStaleReads: Check = ({ history, recovery }) => {
  if (!history.some((event) => event.f === 'read' && event.level !== undefined)) return [];
  const updates = updatesByKey(history);
  const unwritten: object[] = [];
  const uncommitted: object[] = [];

  for (const { outcome: read, returnedAt } of callsOf(history)) {
    if (read.f !== 'read' || read.type !== 'ok' || read.level === undefined) continue;
    const { key, value } = read;
    // A list is no register, and an absent key is the oldest state of all.
    if (typeof value !== 'number') continue;
    const ofKey = updates.get(key) ?? [];
    const sources = ofKey.filter((update) => update.value === value && update.invokedAt < returnedAt);
    if (sources.length === 0) unwritten.push({ read });
    // The loss of an acknowledged write is another check's finding.
    if (sources.length === 0 || sources.some(({ event }) => event.type === 'ok')) continue;

    const writtenAt = Math.min(...sources.map(({ invokedAt }) => invokedAt));
    for (const { node, values } of recovery?.replicas ?? []) {
      const final = values?.[key] ?? null;
      const writers = ofKey.filter((update) => update.value === final);
      const isOlder = writers.length > 0 && writers.every(({ acknowledgedAt }) => acknowledgedAt < writtenAt);
      if (values && (final === null || isOlder)) {
        uncommitted.push({ read, node, final });
        break;
      }
    }
  }

  return [
    ...inconsistency(
      'unwritten-read',
      `${unwritten.length} stale read(s) gave a value that no successful or unknown write had given by then`,
      unwritten,
    ),
    ...inconsistency(
      'uncommitted-read',
      `${uncommitted.length} stale read(s) gave the value of a write that the settled cluster does not have`,
      uncommitted,
    ),
  ];
};
