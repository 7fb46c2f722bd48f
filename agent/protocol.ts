/** What the two sides say to each other: the agent inside the cluster's network, and the command outside it. */
import type { GrpcDescription } from '../codecs/grpc/settings.ts';
import type { Commands } from '../deployment/settings.ts';
import type { ClientLink, Link, Timeouts } from '../model/cluster.ts';
import type { MachineReading } from '../model/machine.ts';
import type { FaultEffect } from '../model/records/fault-record.ts';
import type { HistoryEvent } from '../model/records/history.ts';
import type { LoadShape } from '../model/sequence/load.ts';
import type { FileActivity, FileEvent, FileMatch } from '../model/sequence/file.ts';
import type { StepOutcome } from '../model/sequence/injection.ts';
import type { RecoveryReport, Peering, ProgramResult } from '../model/records/observations.ts';
import type { Fault, Sequence } from '../model/sequence/sequence.ts';
import type { StateChange } from '../model/records/trace.ts';
import type { MonitorPlan } from '../proxy/observation/monitor-service.ts';
import type { FaultHandle } from '../runtime/nemeses/running-faults.ts';
import type { TargetSettings } from '../targets/configure.ts';
import type { PluginSource } from '../targets/plugin.ts';
import type { ClientAccess, ClientSettings, MemberSettings } from '../targets/target.ts';
import type { ProgramName } from './clients/command-driver.ts';
import type { LiveControlApi } from './live-control.ts';

export interface PlannedMember extends Pick<MemberSettings, 'peerKeys'> {
  readonly node: string;
  readonly address: string;
  /** Every name and address that it goes by. */
  readonly hosts: readonly string[];
  /** Absent if our clients cannot use it. */
  readonly client?: ClientAccess & Pick<ClientSettings, 'others'>;
}

export interface SessionPlan {
  readonly system: string;
  readonly targetSettings: TargetSettings;
  readonly plugin?: PluginSource;
  readonly grpc?: GrpcDescription;
  readonly commands?: Commands;
  readonly timeouts: Timeouts;
  readonly keyspace?: string;
  readonly members: readonly PlannedMember[];
  readonly links: readonly Link[];
  readonly clientLinks: readonly ClientLink[];
  readonly monitor: MonitorPlan;
  /** Whether to ask the members for their roles, for as long as the wire shows none. */
  readonly pollsStatus: boolean;
  readonly withPayloads: boolean;
  readonly hurriesStart: boolean;
  /** The kinds that `HostApi.startFault` takes. */
  readonly runtimeFaults: readonly string[];
}

export interface Work {
  readonly workload: string;
  readonly seed: number;
  /** `steady` unless given. */
  readonly load?: LoadShape;
}

export interface RoundSpec extends Work {
  readonly sequence: Sequence;
}

export interface SessionSummary {
  readonly steps: readonly StepOutcome[];
  readonly peering?: Peering;
  readonly expiredCertificate?: string;
  readonly stateCounts: Readonly<Record<string, number>>;
  readonly machine?: MachineReading;
}

/** A session lasts for one run of the cluster, from `open` to `close`. `campaign/round/round.ts` calls the phases. */
export interface AgentApi extends LiveControlApi {
  open(plan: SessionPlan): Promise<void>;
  /** Waits until the fresh cluster serves. */
  awaitReady(work: Work): Promise<void>;
  /** Waits for a leader. True if the cluster has had its time, and nothing has told of one. */
  isLeaderUntold(): Promise<boolean>;
  /** Runs the workload until the sequence has fired, or no step is likely to. A trial's steps need not fire. */
  disturb(sequence: Sequence, isTrial: boolean): Promise<void>;
  /** Ends every fault. */
  heal(): Promise<void>;
  /** Waits until the healed cluster serves and is quiet, and reads its replicas. */
  settle(): Promise<RecoveryReport>;
  /** For `up`, which has no phases: starts the sequence, with no workload. */
  inject(sequence: Sequence): void;
  noteStateChange(change: StateChange): void;
  /** Resolves when the operation may go on. */
  reachFile(event: FileEvent): Promise<void>;
  noteFileActivity(activity: FileActivity): void;
  readMachine(): MachineReading;
  close(): Promise<SessionSummary>;
}

/** What the agent asks of the command. `campaign/round/cluster-run.ts` answers. */
export interface HostApi {
  /** `trace` holds lines for its file. */
  record(trace: Uint8Array, history: readonly HistoryEvent[]): void;
  warn(text: string): void;
  fail(cause: string): void;
  /** The runtime's nemeses, as one: a fault that lasts comes back as a handle for `stopFault`. */
  startFault(fault: Fault): Promise<FaultEffect | FaultHandle | undefined>;
  stopFault(id: number): Promise<FaultEffect>;
  /** From now on, only these operations are brought to `AgentApi.reachFile`. */
  watchFiles(matches: readonly FileMatch[]): Promise<void>;
  /** Says whether a member may exit for being out of its cluster, or not yet in it. */
  excuse(node: string, isExcused: boolean): void;
  /** Says that a member's data was damaged, so that its death is no crash. */
  noteDamage(node: string): void;
  runProgram(name: ProgramName, limitMs: number): Promise<ProgramResult>;
  /** Reads a file inside a member. Its keys may be made only as the cluster starts, so they are fetched when needed. */
  readFile(node: string, path: string): Promise<string>;
}
