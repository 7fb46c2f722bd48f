/** What can tell who leads a cluster, and the refusal of steps that name the leader where nothing does. */
import type { Cluster } from '../deployment/deployment.ts';
import { InputError } from '../model/errors.ts';
import { leaderRefusalOf } from '../model/sequence/leader.ts';
import type { Step } from '../model/sequence/sequence.ts';
import { ROLE_POINTS } from '../protocols/reported-roles.ts';
import { needsReports, visibilityOf } from '../protocols/roles.ts';
import { reportedPointsOf } from './points.ts';
import { clientProblemOf } from './workloads.ts';

/** Bad input that shows only once the cluster runs. */
export class LeaderUntold extends InputError {}

/** `unknown` where only a running cluster can say: a pattern may never match, and a status never be given. */
export function expectedRolesOf(cluster: Cluster): 'wire' | 'unknown' | 'none' {
  const visibility = visibilityOf(cluster.target.codec);
  if (visibility === 'shown') return 'wire';
  if (visibility === 'none') return 'none';
  const isLogged = reportedPointsOf(cluster).some((point) => ROLE_POINTS.get(point) === 'leader');
  return visibility === 'perhaps' || isLogged || pollsStatus(cluster) ? 'unknown' : 'none';
}

/** Whether the members are asked for their roles. Whoever gives `leader` a pattern wants that to decide. */
export function pollsStatus(cluster: Cluster): boolean {
  const { target, deployment } = cluster;
  if (!needsReports(target.codec) || deployment.settings.points?.leader?.log) return false;
  return clientProblemOf(cluster) === undefined && target.whyClientLacks?.('status') === undefined;
}

/** Throws if the steps name the leader, and the running cluster has had its time to tell one and has not. */
export async function checkLeaderIsTold(
  steps: readonly Pick<Step, 'when' | 'inject'>[],
  cluster: Cluster,
  isLeaderUntold: () => Promise<boolean>,
): Promise<void> {
  const refusal = leaderRefusalOf(steps, explainNoLeader(cluster));
  if (refusal === undefined || expectedRolesOf(cluster) !== 'unknown') return;
  if (await isLeaderUntold()) throw new LeaderUntold(refusal);
}

/** Completes "a step needs a leader, and ...". */
export function explainNoLeader({ target: { codec } }: Cluster): string {
  if (visibilityOf(codec) === 'none') return `the ${codec.name} protocol has none`;
  return (
    `nothing tells which member leads: not the messages of the ${codec.name} codec, a client's status or the members' output. ` +
    (codec.openCall ? 'Describe the messages under "grpc" in x-conan, give' : 'Give') +
    ` the client a status, or put the line that a new leader prints in x-conan, as in "points: { leader: { log: 'became leader' } }"`
  );
}
