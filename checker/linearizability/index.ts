import type { Observations } from '../../model/records/observations.ts';
import { MOST_EXAMPLES, type CheckContext, type Doubt, type Violation } from '../oracle.ts';
import { explain, nameOfKey } from './explain.ts';
import { decideKeys } from './keys.ts';
import { minimise } from './minimise.ts';
import { Operations } from './operations.ts';

export const DEFAULT_TIME_LIMIT_MS = 60_000;
export const DEFAULT_SEARCH_BYTES = 400 * 2 ** 20;

/** The verdict is settled by then, so a shorter explanation is worth only so much waiting. */
const LONGEST_MINIMISING_MS = 10_000;
const MINIMISING_MOVES = 50_000;
const MINIMISING_MOVES_AN_OPERATION = 20;

/** At most one violation, with the first keys that failed as its examples, and at most one doubt. */
export function checkLinearizability(
  { history }: Observations,
  { writersOf, paired = pairedOf(history), ...limits }: CheckContext,
): (Violation | Doubt)[] {
  const { timeLimitMs = DEFAULT_TIME_LIMIT_MS, searchBytes: bytes = DEFAULT_SEARCH_BYTES } = limits;
  const budget = { bytes, deadline: performance.now() + timeLimitMs };
  const { violated, undecided } = decideKeys(paired, budget, writersOf);
  const deadline = performance.now() + Math.min(timeLimitMs, LONGEST_MINIMISING_MS);
  const examples = violated.slice(0, MOST_EXAMPLES).map(({ key, operations: ofKey, shape }) => {
    const moves = MINIMISING_MOVES + MINIMISING_MOVES_AN_OPERATION * ofKey.length;
    return explain(key, ofKey, shape, minimise(ofKey, shape, { moves, bytes, deadline }));
  });

  const violations = examples.slice(0, 1).map(({ summary }): Violation => ({
    oracle: 'inconsistency',
    check: 'linearizability',
    summary: `${summary}${andOthers(violated.length, 'failed')}`,
    evidence: { failedKeys: violated.length, examples },
  }));
  const doubts = [...undecided].slice(0, 1).map(([key, cause]) => ({
    reason: `linearizability is undecided for ${nameOfKey(key)}: ${cause}${andOthers(undecided.size, 'stayed undecided')}`,
  }));
  return [...violations, ...doubts];
}

function pairedOf(history: Observations['history']): Operations {
  const operations = new Operations();
  history.forEach((event, index) => operations.add(event, index + 1));
  return operations.end();
}

function andOthers(keys: number, fate: string): string {
  return keys > 1 ? `; ${keys} keys ${fate} in all` : '';
}
