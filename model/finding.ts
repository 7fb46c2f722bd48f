import type { FaultModel } from './sequence.ts';

export const ORACLES = ['inconsistency', 'out-of-service', 'cluster-status', 'unexpected-output'] as const;

export type Oracle = (typeof ORACLES)[number];

export interface Finding {
  readonly oracle: Oracle;
  /** The particular rule that was broken. */
  readonly check: string;
  readonly summary: string;
  /** The strongest model among the faults that were applied. */
  readonly model: FaultModel;
  readonly evidence: Readonly<Record<string, unknown>>;
}

export type BriefFinding = Omit<Finding, 'evidence'>;

export function withoutEvidence({ oracle, check, summary, model }: Finding): BriefFinding {
  return { oracle, check, summary, model };
}

export type Verdict = 'pass' | 'fail' | 'unknown';
