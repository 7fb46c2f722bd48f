import type { RecoveryReport } from '../../model/records/observations.ts';

/** What puts a cluster to work in a round and examines it afterwards: our own clients, or the user's programs. */
export interface Driver {
  /** Rejects if the fresh cluster never starts serving. */
  awaitReady(): Promise<void>;
  start(): Promise<void>;
  /** The work that has succeeded so far, in units of which one is enough to show what a fault did. */
  readonly workDone: number;
  /** Starts no more work for now. */
  pause(): void;
  /**
   * Called after healing: waits until the cluster serves, and looks at the result. Where faults have let too little
   * succeed since the work stood at `workAtLastFault`, it first makes that up.
   */
  settle(workAtLastFault: number, recoveryMs: number): Promise<RecoveryReport>;
  close(): Promise<void>;
}

/** The name of the workload that runs the programs under `commands` in `x-conan`. */
export const COMMAND_WORKLOAD = 'command';

/** The name under which a round has no load, so that its only client operations are those of its steps. */
export const NO_WORKLOAD = 'none';
