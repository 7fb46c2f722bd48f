/** A history is linearizable if each key's part of it is. */
import { isKnown, type Key, type Operation, type Operations } from './operations.ts';
import { observes, problemOf, shapeOf, type Shape } from './solver/problem.ts';
import { decide, type Budget } from './solver/search.ts';

const FIRST_MOVES = 20_000;
const FIRST_MOVES_AN_OPERATION = 20;
const GROWTH = 8;

export interface KeyHistory {
  readonly key: Key;
  readonly operations: readonly Operation[];
  readonly shape: Shape;
}

export interface KeyVerdicts {
  readonly violated: readonly KeyHistory[];
  /** With the cause of each. */
  readonly undecided: ReadonlyMap<Key, string>;
}

/**
 * Hard keys are put off and tried again with more moves, so that one of them cannot hide a plain failure of another.
 * `writersOf` gives the `f` of each kind of operation that may have changed a key.
 */
export function decideKeys(
  { byKey }: Operations,
  { bytes, deadline }: Omit<Budget, 'moves'>,
  writersOf: (key: string) => string[],
): KeyVerdicts {
  const violated: KeyHistory[] = [];
  const undecided = new Map<Key, string>();
  let waiting: KeyHistory[] = [];
  for (const [key, operations] of byKey) {
    if (!operations.some(observes)) continue;
    const shape = shapeOf(operations);
    if (shape) waiting.push({ key, operations, shape });
    else undecided.set(key, 'it is appended to, but its values are neither all text nor all lists');
  }

  for (let effort = 1; waiting.length > 0 && violated.length === 0; effort *= GROWTH) {
    const isAlone = waiting.length === 1;
    waiting = waiting.filter((history) => {
      const { key, operations, shape } = history;
      const moves = isAlone
        ? Infinity
        : effort * (FIRST_MOVES + FIRST_MOVES_AN_OPERATION * operations.length);
      const decision = decide(problemOf(operations, shape), { moves, bytes, deadline });
      if (decision === 'time' || decision === 'memory') {
        undecided.set(key, `the search ran out of ${decision}`);
      }
      if (decision !== 'violated') return decision === 'moves';
      const f = writersOf(String(key ?? '')).find((writer) => !isKnown(writer));
      if (f === undefined) violated.push(history);
      else undecided.set(key, `it is legal only if "${f}" changes it, which this check cannot follow`);
      return false;
    });
  }
  for (const { key } of waiting) undecided.set(key, 'the search stopped when another key had failed');
  return { violated, undecided };
}
