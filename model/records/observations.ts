/** What a round leaves for the oracles to judge. */
import type { FaultSubject } from './fault-record.ts';
import type { Finding } from './finding.ts';
import type { HistoryEvent } from './history.ts';
import type { StepOutcome } from '../sequence/injection.ts';
import type { FaultModel } from '../sequence/sequence.ts';
import type { TraceRecord } from './trace.ts';

/** A member that died by itself, or printed what only a dying program prints. */
export interface Crash {
  readonly node: string;
  /** Absent if the process was still alive at the end. */
  exitCode?: number;
  /** The line that announced it, if there was one. */
  readonly fatalLine?: string;
  /** The output from that line on, or else the last lines before the exit. */
  readonly output: string[];
  /** Set if the user's output rules ignore that line. */
  readonly isIgnored?: boolean;
}

/** A line that one of the user's patterns calls a finding. */
export interface OutputMatch {
  readonly pattern: string;
  readonly node: string;
  /** Whether the member printed it, or gave it to a client as an error. */
  readonly source: 'log' | 'client';
  readonly line: string;
}

export interface NodeStatus {
  /** Whether the node itself believes that it leads. */
  readonly leads: boolean;
  readonly term?: string;
}

/** Keys with their values: a register's number, or a list's numbers in order. */
export type Copy = Readonly<Record<string, number | readonly number[]>>;

/** What a member's store says of itself as of one write, which is therefore the same on all members. */
export interface Fingerprint {
  /** The revision that the member gave that write. */
  readonly revision: number;
  /** Of all that it keeps from `compactedTo` up to that revision. Absent if the member would not tell. */
  readonly hash?: { readonly value: number; readonly compactedTo: number };
}

/** One member after healing. What it would not tell us is absent, and `error` says why. */
export interface Replica {
  readonly node: string;
  readonly status?: NodeStatus;
  /** Its own copy of the workload's keys, once that copy held the marker write. */
  readonly values?: Copy;
  /** As of the marker write. */
  readonly fingerprint?: Fingerprint;
  readonly error?: string;
  /** Set if `values` is absent because the client did not understand an answer. */
  readonly isMisread?: boolean;
}

export interface ProgramResult {
  /** Absent if it ran out of time. */
  readonly status?: number;
  /** Its last lines. */
  readonly output: readonly string[];
}

export interface ProgramRuns {
  readonly total: number;
  readonly succeeded: number;
  readonly last?: ProgramResult;
}

export type ChurnKind = 'elections' | 'rejections' | 'snapshots';

/** Something that a healthy cluster does only for a while. */
export interface Churn {
  readonly kind: ChurnKind;
  readonly lastedMs: number;
  /** How many records showed it, and the last few of them. */
  readonly signs: number;
  readonly latest: readonly TraceRecord[];
}

export interface RecoveryReport {
  /** Whether any write was acknowledged after healing. */
  readonly committed: boolean;
  readonly waitedMs: number;
  /** Why a missed deadline may not be the cluster's fault, as when the machine was starved. */
  readonly starvation?: string;
  readonly replicas: readonly Replica[];
  /** The methods that the client lacks, so that no replica has `values`, or none a `status`. */
  readonly lacks?: readonly ('readOwnCopy' | 'status')[];
  /** Where the replicas have no `values`: the registers as ordinary reads through one member gave them. */
  readonly readBack?: Replica;
  /** The last run of the user's check program, where that examines the cluster in place of our clients. */
  readonly check?: ProgramResult;
  /** Of the user's workload program, where that takes the place of our clients. */
  readonly runs?: ProgramRuns;
  /** What had still not stopped at the deadline, in a cluster that had otherwise recovered. */
  readonly churn?: readonly Churn[];
}

/** The peer messages in a trace. */
export interface Traffic {
  readonly messages: number;
  /** Those that passed as plain bytes. */
  readonly unread: number;
  readonly senders: readonly string[];
}

/** What the proxy knows of the peer connections, beyond the messages that it read in them. */
export interface Peering {
  readonly codec: string;
  readonly members: readonly string[];
  /** The members with a connection that reached the codec. */
  readonly connected: readonly string[];
  /** Why some traffic could not be read. */
  readonly unreadable: readonly string[];
}

export interface FaultOutcome extends FaultSubject {
  /** When it first touched something. Absent if it never did. */
  readonly touchedMs?: number;
}

/** On the clock of the trace and the history. */
export interface Period {
  readonly fromMs: number;
  readonly toMs: number;
}

export interface Observations {
  /** The first violation of each of Raft's safety rules. Absent where there is no trace. */
  readonly brokenRules?: readonly Omit<Finding, 'model'>[];
  readonly crashes: readonly Crash[];
  /** The deaths of members whose data a fault had damaged, which are no crashes. */
  readonly damageStops?: readonly Crash[];
  readonly outputMatches?: readonly OutputMatch[];
  readonly history: readonly HistoryEvent[];
  /** Absent where there was no workload, or the round was cut short. */
  readonly recovery?: RecoveryReport;
  readonly model: FaultModel;
  readonly hadFaults?: boolean;
  readonly traffic?: Traffic;
  readonly peering?: Peering;
  readonly steps?: readonly StepOutcome[];
  /** The faults that the trace has a record of. */
  readonly faults?: readonly FaultOutcome[];
  /** When a fault had shifted some member's wall clock. */
  readonly shiftedClocks?: readonly Period[];
  /** What shows that a member's certificate is out of date. */
  readonly expiredCertificate?: string;
}
