import type { HistoryEvent, Operation } from '../model/records/history.ts';

/** An operation from start to end. Its times are positions in the history. */
export interface Call<Op extends Operation = Operation> {
  readonly invocation: HistoryEvent<Op>;
  /** Its completion, or else the invocation again. */
  readonly outcome: HistoryEvent<Op>;
  readonly invokedAt: number;
  /** Infinite where the outcome is unknown, since the operation may then take effect at any later time. */
  readonly returnedAt: number;
}

/** In the order of their completions, and then those that never completed. With `only`, those of these `f`s alone. */
export function* callsOf<Op extends Operation = Operation>(
  history: readonly HistoryEvent[],
  only?: readonly Op['f'][],
): Generator<Call<Op>> {
  const isWanted = (event: HistoryEvent): event is HistoryEvent<Op> => only?.includes(event.f) ?? true;
  const open = new Map<number, Call<Op>>();
  for (const [position, event] of history.entries()) {
    if (!isWanted(event)) continue;
    const started = open.get(event.process);
    if (event.type === 'invoke') {
      if (started) yield started;
      open.set(event.process, {
        invocation: event,
        outcome: event,
        invokedAt: position,
        returnedAt: Infinity,
      });
      continue;
    }
    const { invocation, invokedAt } = started ?? { invocation: event, invokedAt: position };
    open.delete(event.process);
    yield { invocation, outcome: event, invokedAt, returnedAt: event.type === 'info' ? Infinity : position };
  }
  yield* open.values();
}

/** Jepsen's histories also have the lines of its nemesis, which neither reads nor changes a key. */
export function isOfClient({ invocation: { type, process } }: Call): boolean {
  return type === 'invoke' && String(process) !== 'nemesis';
}
