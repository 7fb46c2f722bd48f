import { judge } from '../checker/judge.ts';
import type { Judgement } from '../checker/judge.ts';
import type { Limits } from '../checker/oracle.ts';
import type { Finding, Verdict } from '../model/finding.ts';
import type { Life, Tally } from './life.ts';
import { saveObservations } from './saved-round.ts';

export interface Result extends Tally {
  readonly verdict: Verdict;
  /** Why the verdict is unknown. */
  readonly reason?: string;
  readonly findings: readonly Finding[];
  /** Why some checks could not decide, in a round that was judged. */
  readonly doubts: readonly string[];
}

/** Judges a life that is over, and completes its folder. */
export function conclude(life: Life): Result {
  saveObservations(life);
  const { findings, doubts, reason } = judgeLife(life);
  const result: Result = { ...verdictOf(findings, reason), findings, doubts, ...life.tally };
  life.folder.writeResult(result);
  return result;
}

/** `reason` is what stands in the way of a pass, other than a finding. */
export function judgeLife(
  { observations, mishap }: Pick<Life, 'observations' | 'mishap'>,
  limits?: Limits,
): Judgement & Pick<Result, 'reason'> {
  // After a failure of ours, or of the start, nothing that the cluster did can be held against it.
  const isJudged = mishap === undefined || mishap === 'interrupted';
  const { findings, doubts } = isJudged ? judge(observations, limits) : { findings: [], doubts: [] };
  return { findings, doubts, reason: mishap ?? doubts[0] };
}

export function verdictOf(findings: readonly object[], reason?: string): Pick<Result, 'verdict' | 'reason'> {
  if (findings.length > 0) return { verdict: 'fail' };
  return reason === undefined ? { verdict: 'pass' } : { verdict: 'unknown', reason };
}

/** Whether a round never came to be judged. Another try will hardly mend that, though it may settle a doubt. */
export function isMishap({ verdict, doubts }: Result): boolean {
  return verdict === 'unknown' && doubts.length === 0;
}
