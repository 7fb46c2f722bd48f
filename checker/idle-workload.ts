import type { HistoryEvent } from '../model/history.ts';
import type { Check } from './oracle.ts';

/** A few failures may be chance. */
const FEWEST_ATTEMPTS = 10;

/** An operation that always fails on an undisturbed cluster leaves its oracle nothing to judge, and that is no pass. */
export const checkWorkloadWorks: Check = ({ history, hadFaults, crashes }) => {
  if (hadFaults !== false || crashes.length > 0) return [];
  const endings = new Map<string, HistoryEvent[]>();
  for (const event of history) {
    if (event.type === 'invoke') continue;
    const events = endings.get(event.f) ?? [];
    endings.set(event.f, events);
    events.push(event);
  }
  return [...endings]
    .filter(([, events]) => events.length >= FEWEST_ATTEMPTS && events.every(hasFailed))
    .map(([f, events]) => ({
      reason: `with no fault applied, all ${events.length} tries of "${f}" failed, the last with: ${events.at(-1)?.error}`,
    }));
};

function hasFailed({ type, error }: HistoryEvent): boolean {
  return type !== 'ok' && error !== 'mismatch';
}
