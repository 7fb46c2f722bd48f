import type { RecoveryReport } from '../../model/records/observations.ts';

/** What puts a cluster to work in a round and examines it afterwards: our own clients, or the user's programs. */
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
