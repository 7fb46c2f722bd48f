/**
 * Finds a few operations that are enough to make a key's history illegal. Deleting a write would make its readers look
 * wrong, so an update that is left out is only doubted: it may have happened in its time, or not at all.
 */
import type { Operation } from './operations.ts';
import { NEVER, problemOf, type Shape } from './solver/problem.ts';
import { decide, type Budget } from './solver/search.ts';

export interface Conflict {
  /** In the order of their ends, so the last is the one at which the history became illegal. */
  readonly operations: readonly Operation[];
  /** False if the budget ran out, so that some of them may be needless. */
  readonly isMinimal: boolean;
}

export function minimise(operations: readonly Operation[], shape: Shape, budget: Budget): Conflict {
  const updates = operations.filter(({ f, outcome }) => f !== 'read' && outcome !== 'mismatch');
  let isMinimal = true;
  const conflicts = (kept: readonly Operation[]): boolean => {
    const lastEnd = kept.reduce((last, operation) => Math.max(last, endOf(operation)), 0);
    const trusted = new Set(kept);
    const doubted = updates.filter((update) => update.line < lastEnd && !trusted.has(update));
    const decision = decide(problemOf(kept.concat(doubted), shape, kept.length), budget);
    isMinimal &&= decision === 'linearizable' || decision === 'violated';
    return decision === 'violated';
  };

  // The needed ones and the suspects together always conflict.
  const needed: Operation[] = [];
  let suspects = operations.filter(({ outcome }) => outcome !== 'unknown').sort(byEnd);
  while (suspects.length > 0 && performance.now() < budget.deadline) {
    const isEnough = (count: number): boolean =>
      performance.now() < budget.deadline && conflicts(needed.concat(suspects.slice(0, count)));
    suspects = suspects.slice(0, fewest(suspects.length, isEnough));
    const found = suspects.pop();
    if (found && needed.push(found) === 1) suspects = likeliestCausesFirst(suspects, found);
  }
  isMinimal &&= performance.now() < budget.deadline;
  return { operations: needed.concat(suspects).sort(byEnd), isMinimal };
}

/** The first operation found ends the shortest illegal prefix. What ended just before it began makes the plainest case. */
function likeliestCausesFirst(suspects: readonly Operation[], { line }: Operation): Operation[] {
  const earlier = suspects.filter((suspect) => endOf(suspect) < line);
  return earlier.reverse().concat(suspects.slice(earlier.length));
}

/** The least count that is enough, given that `most` is. Small counts are tried first. */
function fewest(most: number, isEnough: (count: number) => boolean): number {
  let low = 0;
  let high = most;
  while (low < high) {
    const count = Math.min(2 * low, (low + high) >>> 1);
    if (isEnough(count)) high = count;
    else low = count + 1;
  }
  return high;
}

export function endOf({ endLine }: Operation): number {
  return endLine ?? NEVER;
}

function byEnd(a: Operation, b: Operation): number {
  return endOf(a) - endOf(b);
}
