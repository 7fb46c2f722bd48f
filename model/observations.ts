/** What a round leaves for the oracles to judge. */
import type { HistoryEvent } from './history.ts';
import type { FaultModel } from './sequence.ts';
import type { StateRecord } from './trace.ts';

/** A member that died by itself, or printed what only a dying program prints. */
export interface Crash {
  readonly node: string;
  /** Absent if the process was still alive at the end. */
  exitCode?: number;
  /** The line that announced it, if there was one. */
  readonly fatalLine?: string;
  /** The output from that line on, or else the last lines before the exit. */
  readonly output: string[];
}

export interface NodeStatus {
  /** Whether the node itself believes that it leads. */
  readonly leads: boolean;
  readonly term: string;
}

/** Keys with their values: a register's number, or a list's numbers in order. */
export type Copy = Readonly<Record<string, number | readonly number[]>>;

/** One member after healing. What it would not tell us is absent, and `error` says why. */
export interface Replica {
  readonly node: string;
  readonly status?: NodeStatus;
  /** Its own copy of the workload's keys, once that copy held the marker write. */
  readonly values?: Copy;
  readonly error?: string;
}

export interface ProgramResult {
  /** Absent if it ran out of time. */
  readonly status?: number;
  /** Its last lines. */
  readonly output: readonly string[];
}

export interface Aftermath {
  /** Whether any write was acknowledged after healing. */
  readonly committed: boolean;
  readonly waitedMs: number;
  /** Why a missed deadline may be the machine's doing and not the cluster's. */
  readonly starvation?: string;
  readonly replicas: readonly Replica[];
  /** The last run of the user's check program, where that examines the cluster in place of our clients. */
  readonly check?: ProgramResult;
}

export interface Observations {
  /** Each node's first message as leader of each term. */
  readonly leaders: readonly StateRecord[];
  readonly crashes: readonly Crash[];
  readonly history: readonly HistoryEvent[];
  /** Absent where there was no workload, or the round was cut short. */
  readonly aftermath?: Aftermath;
  readonly model: FaultModel;
}
