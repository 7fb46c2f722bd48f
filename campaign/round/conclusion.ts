import { causeOfDeath } from '../../checker/cause-of-death.ts';
import { judge, type Judgement } from '../../checker/judge.ts';
import type { Limits } from '../../checker/oracle.ts';
import { basisOf } from '../../checker/tested/basis.ts';
import { refusingMembersOf } from '../../checker/tested/workload.ts';
import { idleFaultsOf } from '../../checker/tested/steps.ts';
import type { Basis, RefusingMember } from '../../model/records/basis.ts';
import type { FaultSubject } from '../../model/records/fault-record.ts';
import type { Finding, Verdict } from '../../model/records/finding.ts';
import type { WorkloadSet } from '../../workloads/workload-set.ts';
import { INTERRUPTED, type Judged, type RunRecord, type Tally } from './run-record.ts';
import { saveDescriptions, saveObservations } from '../store/saved-round.ts';

export interface Result extends Tally {
  readonly verdict: Verdict;
  /** Why the verdict is unknown. */
  readonly reason?: string;
  readonly findings: readonly Finding[];
  /** What could not be decided or was not tested, in a round that was judged. */
  readonly doubts: readonly string[];
  readonly basis: Basis;
  readonly refusing: readonly RefusingMember[];
  /** The members that stopped on data which a fault had damaged. */
  readonly stoppedByDamage: readonly { readonly node: string; readonly cause: string }[];
  readonly touchedNothing: readonly FaultSubject[];
  readonly messages: number;
  /** How many of them could not be read, as when they are encrypted. */
  readonly unread: number;
}

/** Judges a run that is over, and completes its folder. */
export function conclude(record: RunRecord, workloads: WorkloadSet): Result {
  const { observations, tally, folder } = record;
  saveObservations(record, workloads);
  const { findings, doubts, reason } = judgeRun(record, workloads);
  saveDescriptions(record, findings, workloads);
  const basis = basisOf(observations);
  const result: Result = {
    ...verdictOf(findings, reason),
    findings,
    doubts,
    basis,
    refusing: refusingMembersOf(observations),
    stoppedByDamage: (observations.damageStops ?? []).map((stop) => ({
      node: stop.node,
      cause: causeOfDeath(stop),
    })),
    touchedNothing: idleFaultsOf(observations),
    messages: basis.decoded + basis.unread,
    unread: basis.unread,
    ...tally,
  };
  folder.writeResult(result);
  return result;
}

/** `reason` is what stands in the way of a pass, other than a finding. */
export function judgeRun(
  { observations, harnessError, paired }: Judged,
  workloads: WorkloadSet,
  limits?: Limits,
): Judgement & Pick<Result, 'reason'> {
  // After a failure of ours, or of the start, nothing that the cluster did can be held against it.
  const isJudged = harnessError === undefined || harnessError === INTERRUPTED;
  const { findings, doubts } = isJudged
    ? judge(observations, workloads.checksFor(observations.history, paired), limits)
    : { findings: [], doubts: [] };
  const reason = harnessError ?? doubts[0];
  // Some clusters verify no certificate, so an expired one is only named once something has gone wrong.
  const { expiredCertificate } = observations;
  const blamesCertificate =
    expiredCertificate !== undefined && reason !== undefined && reason !== INTERRUPTED;
  return { findings, doubts, reason: blamesCertificate ? `${expiredCertificate}\n  ${reason}` : reason };
}

export function verdictOf(findings: readonly object[], reason?: string): Pick<Result, 'verdict' | 'reason'> {
  if (findings.length > 0) return { verdict: 'fail' };
  return reason === undefined ? { verdict: 'pass' } : { verdict: 'unknown', reason };
}

/** Whether a round never came to be judged. Another try will hardly mend that, though it may settle a doubt. */
export function hasHarnessError({ verdict, doubts }: Result): boolean {
  return verdict === 'unknown' && doubts.length === 0;
}
