import type { Timeouts } from '../model/cluster.ts';
import type { ChurnKind } from '../model/records/observations.ts';
import type { Target } from '../targets/target.ts';

export interface Deadlines {
  /** For one client request. */
  readonly requestMs: number;
  /** For a fresh cluster's first write. */
  readonly startMs: number;
  /** For the next match of a step that need not fire, once no fault is left running; and for a unit of work. */
  readonly stepMs: number;
  /** For that of a step which must fire. It leaves room for an election that has to be repeated. */
  readonly requiredStepMs: number;
  /** For a write after healing; again for every replica to have it; and again for quiet. It is settled at healing. */
  recoveryMs: number;
  /** How long each kind of churn must stay away to be over. */
  readonly calmMs: Readonly<Record<ChurnKind, number>>;
}

export const LONGEST_WORKLOAD_MS = 60 * 60_000;

/** Scaled by the cluster's own timers. An election starts within two election timeouts, and may have to be repeated. */
export function deadlinesFor(timeouts: Timeouts, target: Target): Deadlines {
  const { electionMs } = timeouts;
  const recoveryMs = recoveryMsAfter(Infinity, timeouts, target);
  return {
    requestMs: Math.max(2 * electionMs, 1000),
    startMs: 2 * recoveryMs,
    stepMs: stepMsFor(timeouts),
    requiredStepMs: 3 * stepMsFor(timeouts),
    recoveryMs,
    // A rejected append is retried sooner than an election, and most faults cause one.
    calmMs: { elections: 2.5 * electionMs, snapshots: 2.5 * electionMs, rejections: 1.5 * electionMs },
  };
}

export function stepMsFor({ electionMs }: Timeouts): number {
  return Math.max(4 * electionMs, 2000);
}

/**
 * A pause that doubles at each failure is no longer than all before it together, so no longer than the faults have
 * lasted. That one and the next make three times as much. One whole fixed timer is allowed in any case.
 */
export function recoveryMsAfter(
  faultsMs: number,
  { electionMs }: Timeouts,
  { fixedTimerMs, backsOff, slowStartTimeouts = 0 }: Target,
): number {
  const pausesMs = Math.min(2 * fixedTimerMs, backsOff ? 3 * faultsMs : Infinity);
  return (10 + slowStartTimeouts) * electionMs + fixedTimerMs + pausesMs;
}
