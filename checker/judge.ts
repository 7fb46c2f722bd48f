import type { Finding } from '../model/finding.ts';
import type { Observations } from '../model/observations.ts';
import { checkCrashes } from './crashes.ts';
import { checkLeaderAfterHealing, checkOneLeaderPerTerm } from './leadership.ts';
import { checkLists } from './lists.ts';
import { checkAcknowledgedWrites } from './lost-writes.ts';
import type { Check, Doubt, Violation } from './oracle.ts';
import { checkReplicasAgree, checkReplicasCatchUp } from './replicas.ts';
import { checkWriteAfterHealing } from './service.ts';
import { checkUsersProgram } from './user-check.ts';

const SAFETY: readonly Check[] = [
  checkCrashes,
  checkOneLeaderPerTerm,
  checkAcknowledgedWrites,
  checkLists,
  checkReplicasAgree,
];

/** These rest on a deadline, which a starved machine can make any cluster miss. */
const LIVENESS: readonly Check[] = [
  checkWriteAfterHealing,
  checkLeaderAfterHealing,
  checkReplicasCatchUp,
  checkUsersProgram,
];

export interface Judgement {
  readonly findings: readonly Finding[];
  /** Why some checks could not decide. */
  readonly doubts: readonly string[];
}

export function judge(observations: Observations): Judgement {
  const starvation = observations.aftermath?.starvation;
  const excuse = (result: Violation | Doubt): Violation | Doubt =>
    starvation !== undefined && 'oracle' in result
      ? { reason: `${result.summary}, but ${starvation}` }
      : result;
  const results = [
    ...SAFETY.flatMap((check) => check(observations)),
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
