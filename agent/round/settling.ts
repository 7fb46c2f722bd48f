/** What is watched while a healed cluster settles: its churn, and the machine's load. */
import { finalRegistersOf } from '../../checker/recovery/replicas.ts';
import type { Timeouts } from '../../model/cluster.ts';
import { LARGEST_STALLED_SHARE } from '../../model/machine.ts';
import type { RecoveryReport, Churn } from '../../model/records/observations.ts';
import type { Roster } from '../../protocols/roster.ts';
import { until } from '../until.ts';
import { watchStalls } from './stalls.ts';

/** Nothing is asked of a member that has left or rightly stopped, nor of a cluster that such stops leave with no quorum. */
export function withinRoster(
  recovery: RecoveryReport,
  roster: Roster,
  nodes: readonly string[],
): RecoveryReport {
  const replicas = recovery.replicas.filter(
    ({ node }) => !roster.isRemoved(node) && !roster.stopped.has(node),
  );
  if (roster.hasQuorum(nodes)) return { ...recovery, replicas };
  const starvation = `damaged data stopped ${[...roster.stopped].sort().join(', ')}, which leaves no quorum`;
  return { ...recovery, replicas, starvation };
}

/** Waits until a cluster that has recovered is also quiet, and adds to the recovery whatever never stopped. */
export async function awaitQuiet(
  recovery: RecoveryReport,
  ongoing: () => Churn[],
  limitMs: number,
  signal: AbortSignal,
): Promise<RecoveryReport> {
  // Churn is to be expected of a cluster that has not recovered, and one defect should be one finding.
  if (!hasRecovered(recovery)) return recovery;
  if (await until(() => ongoing().length === 0, limitMs, signal)) return recovery;
  // What began only just before the deadline has had no time to end.
  return { ...recovery, churn: ongoing().filter(({ lastedMs }) => lastedMs >= limitMs / 2) };
}

function hasRecovered(recovery: RecoveryReport): boolean {
  const { committed, check } = recovery;
  return (
    committed && finalRegistersOf(recovery).every(({ values }) => values) && (!check || check.status === 0)
  );
}

/** Runs `settle`, and adds to its result whether the machine starved the cluster meanwhile. */
export async function withLag(
  timeouts: Timeouts,
  settle: () => Promise<RecoveryReport>,
): Promise<RecoveryReport> {
  const watch = new AbortController();
  const readStalls = watchStalls(timeouts, watch.signal);
  const recovery = await settle().finally(() => watch.abort());
  const { windowMs, stalledMs, longestMs } = readStalls();
  // It takes one stall that can depose a leader, or many short ones.
  if (longestMs < timeouts.electionMs && stalledMs <= windowMs * LARGEST_STALLED_SHARE) return recovery;
  const [stalled, window, longest] = [stalledMs, windowMs, longestMs].map(Math.round);
  const starvation = `the machine starved the proxy for ${stalled} of the ${window} ms after healing, and up to ${longest} ms at a time`;
  return { ...recovery, starvation };
}
