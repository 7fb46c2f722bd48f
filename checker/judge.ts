import type { Finding } from '../model/records/finding.ts';
import type { Observations } from '../model/records/observations.ts';
import { checkCrashes } from './output/crashes.ts';
import { checkLeaderAfterHealing } from './recovery/leadership.ts';
import { checkLeases } from '../workloads/lease/check.ts';
import { checkLinearizability } from './linearizability/index.ts';
import { checkLists } from '../workloads/list/check.ts';
import { checkAcknowledgedWrites } from './recovery/lost-writes.ts';
import type { Check, Doubt, Limits, Violation } from './oracle.ts';
import { checkOutput } from './output/output.ts';
import { checkInvariants } from './invariants.ts';
import { checkReplicasAgree, checkReplicasCatchUp } from './recovery/replicas.ts';
import { checkWriteAfterHealing } from './recovery/service.ts';
import { checkStaleReads } from './stale-reads.ts';
import { checkStepsWereDone } from './tested/steps.ts';
import { checkTrafficWasRead } from './tested/traffic.ts';
import { checkWorkloadWorked } from './tested/workload.ts';
import { checkTransactions } from '../workloads/transaction/check.ts';
import { checkQuiet } from './recovery/churn.ts';
import { checkUsersProgram } from './output/user-check.ts';
import { checkWatches } from '../workloads/watch/check.ts';

const SAFETY: readonly Check[] = [
  checkCrashes,
  checkOutput,
  checkInvariants,
  checkAcknowledgedWrites,
  checkLinearizability,
  checkLists,
  checkLeases,
  checkStaleReads,
  checkTransactions,
  checkWatches,
  checkReplicasAgree,
];

/** These rest on a deadline, which a starved machine can make any cluster miss. */
const LIVENESS: readonly Check[] = [
  checkWriteAfterHealing,
  checkLeaderAfterHealing,
  checkReplicasCatchUp,
  checkQuiet,
  checkUsersProgram,
];

/** These never fail a round. They keep one that did not test what it was asked to from passing. */
const TESTED: readonly Check[] = [checkTrafficWasRead, checkWorkloadWorked, checkStepsWereDone];

export interface Judgement {
  readonly findings: readonly Finding[];
  /** Why some checks could not decide. */
  readonly doubts: readonly string[];
}

export function judge(observations: Observations, limits?: Limits): Judgement {
  const results = [
    ...SAFETY.flatMap((check) => check(observations, limits)),
    ...checkLiveness(observations).map((result) => excuse(result, observations)),
    ...TESTED.flatMap((check) => check(observations)),
  ];
  return {
    findings: results
      .filter((result) => 'oracle' in result)
      .map(({ evidence, ...violation }) => ({ ...violation, model: observations.model, evidence })),
    doubts: results.filter((result) => 'reason' in result).map(({ reason }) => reason),
  };
}

export function missedDeadline(observations: Observations): boolean {
  return checkLiveness(observations).some((result) => 'oracle' in result);
}

function checkLiveness(observations: Observations): (Violation | Doubt)[] {
  // A crash explains any stall that follows it, and one defect should be one finding.
  return observations.crashes.length > 0 ? [] : LIVENESS.flatMap((check) => check(observations));
}

/** Turns a missed deadline into a doubt where something other than the cluster may be to blame. */
function excuse(result: Violation | Doubt, { recovery, hadFaults }: Observations): Violation | Doubt {
  if ('reason' in result) return result;
  const { oracle, check, summary } = result;
  if (recovery?.starvation !== undefined) return { reason: `${summary}, but ${recovery.starvation}` };
  // An undisturbed cluster that does not serve is likelier to be set up so, as with a quota or a password.
  if (hadFaults !== false || (oracle !== 'out-of-service' && check !== 'no-leader')) return result;
  const error = recovery?.replicas.find((replica) => replica.error !== undefined)?.error;
  return {
    reason: `with no fault applied, ${summary}${error === undefined ? '' : `; our client got: ${error}`}`,
  };
}
