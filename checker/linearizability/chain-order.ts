import { NEVER } from './problem.ts';
import type { Decision } from './problem.ts';

/** A write, the cas operations that build on it, and the reads of their values. */
export interface Chain {
  /** When the write starts. */
  readonly start: number;
  /** The first end and the last start among all its steps. */
  readonly firstEnd: number;
  readonly lastStart: number;
  /** Another write must have replaced its last value by this time. */
  readonly overBy: number;
  readonly casCount: number;
}

/** `spares` are the starts of the unknown writes that nobody saw. */
export function orderChains(chains: Chain[], spares: number[]): Decision | undefined {
  // If real time allows any order, it allows this one.
  chains.sort((a, b) => Math.min(a.firstEnd, a.lastStart) - Math.min(b.firstEnd, b.lastStart));
  let now = -1;
  for (const { firstEnd, lastStart } of chains) {
    if (firstEnd < now) return 'violated';
    now = Math.max(now, lastStart);
  }
  spares.sort((a, b) => b - a);
  const isReplacedInTime = ({ overBy }: Chain, index: number): boolean =>
    overBy === NEVER || (chains[index + 1]?.start ?? NEVER) < overBy || (spares.pop() ?? NEVER) < overBy;
  return chains.every(isReplacedInTime) ? 'linearizable' : undefined;
}
