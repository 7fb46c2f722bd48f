/** What a cluster must do after healing. Each check rests on a deadline, which a starved machine can make it miss. */
import type { RecoveryReport } from '../../model/records/observations.ts';
import { seconds } from '../../model/words.ts';
import type { Check } from '../oracle.ts';
import { checkQuiet } from './churn.ts';
import { finalRegistersOf, hasCopies } from './replicas.ts';

/** The exit status by which the user's check program says that the data is wrong, rather than that it got no answer. */
const WRONG_DATA = 1;

const checkWriteAfterHealing: Check = ({ recovery }) => {
  if (!recovery || recovery.committed) return [];
  const summary = `no member committed a write in ${afterHealing(recovery)}`;
  const evidence = { members: recovery.replicas };
  return [{ oracle: 'out-of-service', check: 'no-committed-write', summary, evidence }];
};

const checkReadAfterHealing: Check = ({ recovery }) => {
  if (!recovery?.readBack || recovery.readBack.values || recovery.readBack.isMisread) return [];
  const { node, error } = recovery.readBack;
  const summary = `a write committed, but no member served the reads in ${afterHealing(recovery)}`;
  return [{ oracle: 'out-of-service', check: 'no-read', summary, evidence: { node, error } }];
};

const checkLeaderAfterHealing: Check = ({ recovery }) => {
  if (!recovery || recovery.committed) return [];
  // A member that does not answer could be the leader.
  if (recovery.replicas.some(({ status }) => !status || status.leads)) return [];
  const statuses = recovery.replicas.map(({ node, status }) => ({ node, ...status }));
  const summary = `no member was leader ${afterHealing(recovery)}`;
  return [{ oracle: 'cluster-status', check: 'no-leader', summary, evidence: { statuses } }];
};

/** Trailing for a while is legal. Trailing until the deadline, while the others commit, is not. */
const checkReplicasCatchUp: Check = ({ recovery }) => {
  const behind = recovery?.replicas.filter(({ values, isMisread }) => !values && !isMisread) ?? [];
  if (!recovery?.committed || !hasCopies(recovery) || behind.length === 0) return [];
  const summary = `${behind.map(({ node }) => node).join(', ')} had not caught up ${afterHealing(recovery)}`;
  return [{ oracle: 'inconsistency', check: 'replica-behind', summary, evidence: { members: behind } }];
};

/** An answer that the client's settings do not explain says nothing of the cluster. */
const checkAnswersUnderstood: Check = ({ recovery }) =>
  (recovery?.committed ? finalRegistersOf(recovery) : [])
    .filter(({ isMisread }) => isMisread)
    .map(({ node, error }) => ({ reason: `the writes could not be read back through ${node}: ${error}` }));

const checkUsersProgram: Check = ({ recovery }) => {
  if (!recovery?.check || recovery.check.status === 0) return [];
  const { status, output } = recovery.check;
  const oracle = status === WRONG_DATA ? 'inconsistency' : 'out-of-service';
  const ending = status === undefined ? 'hung' : `gave exit status ${status}`;
  const summary = `the check program still ${ending} ${afterHealing(recovery)}: ${output.at(-1) ?? 'no output'}`;
  return [{ oracle, check: 'check-program', summary, evidence: { status, output } }];
};

export const LIVENESS_CHECKS = {
  'write after healing': checkWriteAfterHealing,
  'read after healing': checkReadAfterHealing,
  'leader after healing': checkLeaderAfterHealing,
  'replicas catch up': checkReplicasCatchUp,
  'answers understood': checkAnswersUnderstood,
  quiet: checkQuiet,
  'check program': checkUsersProgram,
};

function afterHealing({ waitedMs }: RecoveryReport): string {
  return `${seconds(waitedMs, 0)} after healing`;
}
