import type { FaultModel } from '../sequence/sequence.ts';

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

export function withoutEvidence({ oracle, check, summary, model }: BriefFinding): BriefFinding {
  return { oracle, check, summary, model };
}

export type Verdict = 'pass' | 'fail' | 'unknown';

/** Addresses, ids, terms and times, which differ from one hit of a defect to the next. */
const PARTICULARS = /\b(0x)?[\da-f]*\d[\da-f]*\b|\d+/gi;

/** What all hits of one defect share: the rule that was broken and, for a member's output, the words that it printed. */
export function signatureOf({ oracle, check, summary }: BriefFinding): string {
  if (oracle !== 'unexpected-output') return `${oracle}/${check}`;
  // The summary names the members first, and quotes them after a colon.
  const words = summary.slice(summary.indexOf(': ') + 1).trim();
  return `${oracle}/${check}: ${words.replace(PARTICULARS, '#')}`;
}

/** A crash that is listed by its exit status alone stands for every complaint that may follow it. */
export function isAmong(finding: BriefFinding, others: readonly BriefFinding[]): boolean {
  const own = signatureOf(finding);
  return others
    .map(signatureOf)
    .some((listed) => own === listed || (finding.check === 'crash' && own.startsWith(`${listed}: `)));
}

/** In how many of the rounds that could be judged a finding showed again. */
export interface ReplayRate {
  readonly reproduced: number;
  readonly judged: number;
}

/** Of what a search met once, which may have been luck. */
export const NEVER_REPLAYED: ReplayRate = { reproduced: 0, judged: 0 };

/** The chance that a defect which is still there shows in none of the rounds that make a `pass`. */
const RISK_OF_A_PASS = 0.01;

/**
 * How many rounds must miss a finding before it counts as gone. A rate from a few rounds may flatter, so this is
 * Laplace's rule of succession, applied to each further miss in turn.
 */
export function roundsForAPass({ reproduced, judged }: ReplayRate): number {
  let rounds = 0;
  for (let risk = 1; risk > RISK_OF_A_PASS; rounds++) {
    risk *= (judged - reproduced + rounds + 1) / (judged + rounds + 2);
  }
  return rounds;
}
