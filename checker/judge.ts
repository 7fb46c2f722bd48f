import type { Finding } from '../model/finding.ts';
import type { Observations } from '../model/observations.ts';
import { checkCrashes } from './crashes.ts';
import { checkWorkloadWorks } from './idle-workload.ts';
import { checkLeaderAfterHealing } from './leadership.ts';
import { checkLeases } from './leases.ts';
import { checkLinearizability } from './linearizability/index.ts';
import { checkLists } from './lists.ts';
import { checkAcknowledgedWrites } from './lost-writes.ts';
import type { Check, Doubt, Limits, Violation } from './oracle.ts';
import { checkOutput } from './output.ts';
import { checkRaftRules } from './raft/index.ts';
import { checkReplicasAgree, checkReplicasCatchUp } from './replicas.ts';
import { checkWriteAfterHealing } from './service.ts';
import { checkStaleReads } from './stale-reads.ts';
import { checkTransactions } from './transactions.ts';
import { checkQuiet } from './unrest.ts';
import { checkUsersProgram } from './user-check.ts';
import { checkWatches } from './watches.ts';

const SAFETY: readonly Check[] = [
  checkCrashes,
  checkOutput,
  checkRaftRules,
  checkAcknowledgedWrites,
  checkLinearizability,
  checkLists,
  checkLeases,
  checkStaleReads,
  checkTransactions,
  checkWatches,
  checkReplicasAgree,
  checkWorkloadWorks,
];

/** These rest on a deadline, which a starved machine can make any cluster miss. */
const LIVENESS: readonly Check[] = [
  checkWriteAfterHealing,
  checkLeaderAfterHealing,
  checkReplicasCatchUp,
  checkQuiet,
  checkUsersProgram,
];

export interface Judgement {
  readonly findings: readonly Finding[];
  /** Why some checks could not decide. */
  readonly doubts: readonly string[];
}

export function judge(observations: Observations, limits?: Limits): Judgement {
  const starvation = observations.aftermath?.starvation;
  const excuse = (result: Violation | Doubt): Violation | Doubt =>
    starvation !== undefined && 'oracle' in result
      ? { reason: `${result.summary}, but ${starvation}` }
      : result;
  const results = [
    ...SAFETY.flatMap((check) => check(observations, limits)),
    ...checkLiveness(observations).map(excuse),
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
