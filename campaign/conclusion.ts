import { judge } from '../checker/judge.ts';
import type { Finding, Verdict } from '../model/finding.ts';
import type { Life, Tally } from './life.ts';

export interface Result extends Tally {
  readonly verdict: Verdict;
  /** Why the verdict is unknown. */
  readonly reason?: string;
  readonly findings: readonly Finding[];
  /** Why some checks could not decide, in a round that was judged. */
  readonly doubts: readonly string[];
}

/** Judges a life that is over, and completes its folder. */
export function conclude({ observations, mishap, tally, folder }: Life): Result {
  // After a failure of ours, or of the start, nothing that the cluster did can be held against it.
  const isJudged = mishap === undefined || mishap === 'interrupted';
  const { findings, doubts } = isJudged ? judge(observations) : { findings: [], doubts: [] };
  const reason = mishap ?? doubts[0];
  const verdict = findings.length > 0 ? 'fail' : reason === undefined ? 'pass' : 'unknown';
  const result: Result = {
    verdict,
    reason: verdict === 'unknown' ? reason : undefined,
    findings,
    doubts,
    ...tally,
  };
  folder.writeResult(result);
  return result;
}
