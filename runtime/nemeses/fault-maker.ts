import type { MakerName, OutsideFault } from '../../faults/makers.ts';

/** A fault that is never ended, because we were killed, ends by itself this long after its time. */
export const OVERTIME_MS = 15_000;

/** Ends a fault, and gives what it consumed or how many packets it touched. */
export type EndFault = () => Promise<number>;

export interface FaultMaker {
  readonly name: MakerName;
  readonly kinds: readonly OutsideFault['kind'][];
  /** Resolves once the fault has taken hold. If it cannot, nothing is left of it and `NotMade` is thrown. */
  start(fault: OutsideFault): Promise<EndFault>;
}

/** Why one maker could not make one fault. The run goes on, and another maker may try. */
export class NotMade extends Error {
  override readonly name = 'NotMade';
}
