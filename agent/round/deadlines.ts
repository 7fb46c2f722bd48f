import type { Timeouts } from '../../model/cluster.ts';
import type { ChurnKind } from '../../model/records/observations.ts';
import type { Target } from '../../targets/target.ts';

export const LONGEST_SEQUENCE_MS = 60 * 60_000;

export interface Deadlines {
  /** For one client request. */
  readonly requestMs: number;
  /** For a fresh cluster's first write. */
  readonly startMs: number;
  /** For the last member to join a cluster that already serves. */
  readonly joinMs: number;
  /** For an optional step to fire, counted from the end of the last fault. The workload's own waits use it too. */
  readonly stepMs: number;
  /** For a required step to fire. It leaves room for an election that has to be repeated. */
  readonly requiredStepMs: number;
  /** For how long each kind of churn must be absent before the cluster counts as quiet. */
  readonly calmMs: Readonly<Record<ChurnKind, number>>;
}

/** Scaled by the cluster's own timers. An election starts within two election timeouts, and may have to be repeated. */
export function deadlinesFor(timeouts: Timeouts, target: Target): Deadlines {
  const { electionMs } = timeouts;
  const longestRecoveryMs = recoveryMsAfter(target.fixedTimerMs, timeouts, target);
  return {
    requestMs: Math.max(2 * electionMs, 1000),
    startMs: 2 * longestRecoveryMs,
    joinMs: longestRecoveryMs,
    stepMs: stepMsFor(timeouts),
    requiredStepMs: requiredStepMsFor(timeouts),
    // A rejected append is retried sooner than an election, and most faults cause one.
    calmMs: { elections: 2.5 * electionMs, snapshots: 2.5 * electionMs, rejections: 1.5 * electionMs },
  };
}

export function stepMsFor({ electionMs }: Timeouts): number {
  return Math.max(4 * electionMs, 2000);
}

export function requiredStepMsFor(timeouts: Timeouts): number {
  return 3 * stepMsFor(timeouts);
}

/**
 * The time that a healed cluster gets to commit a write, and again for each later wait: ten election timeouts, the
 * transport's longest fixed timer, and two attempts to reconnect.
 *
 * An attempt can take that fixed timer. With exponential back-off it may take less: the delay under way at healing
 * is at most as long as the outage, and the next is twice that, so the two take at most three times the outage.
 * A codec's own back-off may outgrow the fixed timer.
 */
export function recoveryMsAfter(
  outageMs: number,
  { electionMs }: Timeouts,
  { codec, fixedTimerMs, backsOff, slowStartTimeouts = 0 }: Target,
): number {
  const reconnectMs = Math.min(2 * fixedTimerMs, backsOff ? 3 * outageMs : Infinity);
  const backOffMs = Math.min(outageMs, codec.longestBackOffMs ?? 0);
  return (10 + slowStartTimeouts) * electionMs + fixedTimerMs + Math.max(reconnectMs, backOffMs);
}
