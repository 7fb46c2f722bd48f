/** What is watched while a healed cluster settles: its churn, and the machine's load. */
import { finalRegistersOf } from '../../checker/recovery/replicas.ts';
import type { Timeouts } from '../../model/cluster.ts';
import type { RecoveryReport, Churn } from '../../model/records/observations.ts';
import type { Roster } from '../../protocols/roster.ts';
import { until } from '../until.ts';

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

const TICK_MS = 10;

/** Shorter waits for the CPU are everyday life, whatever the cluster's heartbeat. */
const SHORTEST_STALL_MS = 50;
const LARGEST_STALLED_SHARE = 0.1;

/**
 * Runs `settle`, and adds to its result whether the machine starved the cluster meanwhile. It times the event loop,
 * which all peer traffic passes through, and which waits for the same CPU as the members.
 */
export async function withLag(
  { heartbeatMs, electionMs }: Timeouts,
  settle: () => Promise<RecoveryReport>,
): Promise<RecoveryReport> {
  const beganMs = performance.now();
  let lastTickMs = beganMs;
  let stalledMs = 0;
  let longestMs = 0;
  const tick = (): void => {
    const now = performance.now();
    const lagMs = now - lastTickMs - TICK_MS;
    lastTickMs = now;
    if (lagMs >= Math.max(heartbeatMs, SHORTEST_STALL_MS)) stalledMs += lagMs;
    longestMs = Math.max(longestMs, lagMs);
  };
  const timer = setInterval(tick, TICK_MS);
  const recovery = await settle().finally(() => clearInterval(timer));
  tick();

  const windowMs = lastTickMs - beganMs;
  // It takes one stall that can depose a leader, or many short ones.
  if (longestMs < electionMs && stalledMs <= windowMs * LARGEST_STALLED_SHARE) return recovery;
  const [stalled, window, longest] = [stalledMs, windowMs, longestMs].map(Math.round);
  const starvation = `the machine starved the proxy for ${stalled} of the ${window} ms after healing, and up to ${longest} ms at a time`;
  return { ...recovery, starvation };
}
