import type { RecoveryReport } from '../../model/records/observations.ts';

/** What puts a cluster to work in a round and examines it afterwards: our own clients, or the user's programs. A round may have both. */
export interface Driver {
  /** Rejects if the fresh cluster never starts serving. */
  awaitReady(): Promise<void>;
  start(): Promise<void>;
  /** The work that has succeeded so far. One unit is enough to show the effect of a fault. */
  readonly workDone: number;
  /** Starts no more work for now. */
  pause(): void;
  /**
   * Called after healing: waits until the cluster serves, and reads its state. If less than one unit of work has
   * succeeded since `workAtLastFault`, the workload first runs until one has.
   */
  settle(workAtLastFault: number, recoveryMs: number): Promise<RecoveryReport>;
  close(): Promise<void>;
}

/** One after the other, so that the user's check program, which comes last, sees a cluster that our clients have left. */
export async function settleAll(
  drivers: readonly Driver[],
  workAtLastFault: readonly number[],
  recoveryMs: number,
): Promise<RecoveryReport> {
  const reports: RecoveryReport[] = [];
  for (const [index, driver] of drivers.entries()) {
    reports.push(await driver.settle(workAtLastFault[index] ?? 0, recoveryMs));
  }
  return reports.reduce((all, next) => ({
    ...all,
    ...next,
    committed: all.committed && next.committed,
    replicas: [...all.replicas, ...next.replicas],
    waitedMs: Math.max(all.waitedMs, next.waitedMs),
  }));
}
