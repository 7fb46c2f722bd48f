import type { Finding } from '../model/finding.ts';
import type { Observations } from '../model/observations.ts';
import { checkCrashes } from './crashes.ts';
import { checkLeaderAfterHealing, checkOneLeaderPerTerm } from './leadership.ts';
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
  checkReplicasAgree,
];
const LIVENESS: readonly Check[] = [
  checkWriteAfterHealing,
  checkLeaderAfterHealing,
  checkReplicasCatchUp,
  checkUsersProgram,
];

export function judge(observations: Observations): Finding[] {
  // A crash explains any stall that follows it, and one defect should be one finding.
  const checks = observations.crashes.length > 0 ? SAFETY : [...SAFETY, ...LIVENESS];
  return checks
    .flatMap((check) => check(observations))
    .map(({ evidence, ...violation }) => ({ ...violation, model: observations.model, evidence }));
}
