import type { Finding } from '../model/records/finding.ts';
import type { Observations } from '../model/records/observations.ts';
import type { Operations } from './linearizability/operations.ts';

export type Violation = Omit<Finding, 'model'>;

/** A check that could not decide. It makes the verdict `unknown`, unless something else fails. */
export interface Doubt {
  readonly reason: string;
}

/** Bounds on a check that searches. Each has a default. */
export interface Limits {
  readonly timeLimitMs?: number;
  readonly searchBytes?: number;
}

/** It passes by returning nothing, fails with a violation, and is `unknown` with a doubt or by throwing. */
export type Check = (observations: Observations, limits: Limits) => (Violation | Doubt)[];

/** What the check of a workload is told beyond the observations. */
export interface CheckContext extends Limits {
  /** The `f` of each kind of operation in the history that may have changed the key. */
  readonly writersOf: (key: string) => string[];
  /** Of a history file: its operations as they were paired while it was read, with their line numbers. */
  readonly paired?: Operations;
}

/** Evidence is for reading, so a long list is cut to its first few items. */
export const MOST_EXAMPLES = 5;
