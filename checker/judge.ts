import type { Finding } from '../model/finding.ts';
import type { Observations } from '../model/observations.ts';
import { checkCrashes } from './crashes.ts';
import { checkLeaderAfterHealing, checkOneLeaderPerTerm } from './leadership.ts';
import { checkLeases } from './leases.ts';
import { checkLists } from './lists.ts';
import { checkAcknowledgedWrites } from './lost-writes.ts';
import type { Check } from './oracle.ts';
import { checkReplicasAgree, checkReplicasCatchUp } from './replicas.ts';
import { checkWriteAfterHealing } from './service.ts';
import { checkUsersProgram } from './user-check.ts';

const SAFETY: readonly Check[] = [
  checkCrashes,
  checkOneLeaderPerTerm,
  checkAcknowledgedWrites,
  checkLists,
  checkLeases,
  checkReplicasAgree,
];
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
  // A crash explains any stall that follows it, and one defect should be one finding.
  const checks = observations.crashes.length > 0 ? SAFETY : [...SAFETY, ...LIVENESS];
  const results = checks.flatMap((check) => check(observations));
  return {
    findings: results
      .filter((result) => 'oracle' in result)
      .map(({ evidence, ...violation }) => ({ ...violation, model: observations.model, evidence })),
    doubts: results.filter((result) => 'reason' in result).map(({ reason }) => reason),
  };
}
