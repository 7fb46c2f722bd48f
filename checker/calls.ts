import type { HistoryEvent } from '../model/records/history.ts';

/** An operation from start to end. Its times are line numbers in the history. */
export interface Call {
  readonly invocation: HistoryEvent;
  /** Its completion, or else the invocation again. */
  readonly outcome: HistoryEvent;
  readonly invokedAt: number;
  /** Endless where the outcome is unknown, since the operation may then take effect at any later time. */
  readonly returnedAt: number;
}

/** In the order of their completions, and then those that never completed. */
export function* callsOf(history: readonly HistoryEvent[]): Generator<Call> {
  const open = new Map<number, Pick<Call, 'invocation' | 'invokedAt'>>();
  for (const [line, event] of history.entries()) {
    if (event.type === 'invoke') {
      open.set(event.process, { invocation: event, invokedAt: line });
      continue;
    }
    const { invocation, invokedAt } = open.get(event.process) ?? { invocation: event, invokedAt: line };
    open.delete(event.process);
    yield { invocation, outcome: event, invokedAt, returnedAt: event.type === 'info' ? Infinity : line };
  }
  for (const start of open.values()) yield { ...start, outcome: start.invocation, returnedAt: Infinity };
}
