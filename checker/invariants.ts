import type { TraceRecord } from '../model/records/trace.ts';
import type { Check, Violation } from './oracle.ts';

/** A protocol's safety rules. They read the trace as it comes, since it is too large to keep. */
export interface Invariants {
  add(record: TraceRecord): void;
  /** Only ever added to. */
  readonly violations: readonly Violation[];
}

export const checkInvariants: Check = ({ brokenRules = [] }) => [...brokenRules];
