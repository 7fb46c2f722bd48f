import type { Readable, Writable } from 'node:stream';
import type { Logger } from 'pino';
import type { Cluster, Deployment } from '../deployment/deployment.ts';
import type { Instance, Service } from '../deployment/service.ts';
import type { PublishedAddress, RuntimeName } from '../model/cluster.ts';
import type { NodeOperation, OperationResult } from '../faults/primitives.ts';
import type { NemesisChoice } from '../model/records/fault-record.ts';
import type { FileActivity, FileEvent, FileMatch } from '../model/sequence/file.ts';
import type { ClockSetter } from './clock/set-clocks.ts';
import type { Workspace } from './host/workspace.ts';
import type { RuntimeNemesis } from './nemeses/runtime-nemesis.ts';
import type { Wiring } from './network/wiring.ts';
import type { Inspector, InspectorOptions } from './survey/inspector.ts';

/** The exit status of a process that got SIGKILL, as ours do from `kill` and `stop`. */
export const KILLED = 137;

/** Told what each container does, members and others alike. */
export interface Observer {
  onOutput(instance: string, line: string): void;
  /** An exit that we did not cause. It comes after the process's last line of output. */
  onExit(instance: string, exitCode: number): void;
  /** The runtime itself has failed, so that nothing more will be reported. */
  onError(error: unknown): void;
}

/** Told what the members do to their data files. */
export interface FileObserver {
  /** An operation that a match of `Testbed.watchFiles` names. It waits until this resolves, or its process is killed. */
  reach(event: FileEvent): Promise<void>;
  /** Of the other operations, a sample: for each node, operation and `pattern`, at most one in 250 ms. */
  onActivity(activity: FileActivity): void;
}

/** The standard streams of the program that runs inside the cluster's network. */
export interface AgentStreams {
  readonly stdin: Writable;
  readonly stdout: Readable;
  readonly stderr: Readable;
}

/** How an instance is started from now on, in place of how the round first started it. */
export interface NewLaunch extends Pick<Service, 'image' | 'entrypoint' | 'command'> {
  /** Laid over its variables. One with no value is unset. */
  readonly environment: Readonly<Record<string, string | undefined>>;
  /** Files of this machine that it sees read-only, by their paths inside. */
  readonly files: ReadonlyMap<string, string>;
  /** A file of this machine that runs in place of the program that serves. */
  readonly program?: string;
}

/** One instance in the current round. */
export interface Container {
  operate(operation: NodeOperation): Promise<OperationResult>;
  /** A relative path starts at its working folder. */
  readFile(path: string): Promise<string>;
  /** The service's, or else its image's. */
  workingFolder(): Promise<string>;
  /** Copies a folder, whether or not the container runs, to a new one on this machine. False if there is no such folder. */
  copyFolder(path: string, to: string): Promise<boolean>;
  /** Runs a command and returns its exit status. If the signal aborts first, the status means nothing. */
  exec(command: readonly string[], onLine: (line: string) => void, signal: AbortSignal): Promise<number>;
  /** While it is down: changes how it is started. Its data and addresses stay, and its image unless one is given. */
  relaunch(launch: NewLaunch): Promise<void>;
  clockSetter(): ClockSetter;
  /** The paths at which its image asks for volumes. */
  imageVolumes(): Promise<string[]>;
  /** While it is down: runs Node with these arguments where `folders` are the instance's own, and returns its output. */
  runOnData(folders: readonly string[], args: readonly string[]): Promise<string>;
}

/** The networks, anchors, rules and agent of a cluster. They last while its services are started afresh again and again. */
export interface Testbed {
  readonly wiring: Wiring;
  readonly agent: AgentStreams;
  /** Prepares another testbed that this one's agent serves, and that must be released first. Absent where none can be. */
  readonly prepareBeside?: Runtime['prepare'];
  /** The nemeses that are particular to this runtime, the preferred first. */
  readonly nemeses: readonly RuntimeNemesis[];
  /** Starts every service on fresh or copied data. With `files`, the members' data lies on the file layer. */
  start(observer: Observer, signal: AbortSignal, files?: FileObserver): Promise<void>;
  /** Resolves once the file layer reports these operations, in place of those named before. */
  watchFiles(matches: readonly FileMatch[]): Promise<void>;
  /** While no services run: why `start` would refuse `files`, if it would. */
  whyNoFileLayer(): Promise<string | undefined>;
  /** Takes all that the members have written so far out of a power cut's reach. */
  syncFiles(): Promise<void>;
  /** For work of our own on a member's files, of which the `FileObserver` is told nothing. */
  unobserved<Result>(member: string, work: () => Promise<Result>): Promise<Result>;
  container(instance: string): Container;
  /** Runs an nftables script in a member's network, whether or not the member runs, and returns its output. */
  readonly nft: (member: string, script: string) => Promise<string>;
  /** After a failure: what has become of the runtime itself, if that is the cause. */
  whyBroken?(): Promise<string | undefined>;
  /** Removes the services and their data, after the observer has been told all. */
  stop(): Promise<void>;
}

/** What it takes to start a deployment's services at all. */
export interface StartOptions {
  readonly workspace: Workspace;
  /** Whether to honour `ports`. Rounds do not, since their clients are inside and outsiders would spoil the history. */
  readonly publishesPorts: boolean;
  /** Whether data that starts empty lies on a tmpfs. */
  readonly isInMemory: boolean;
  readonly logger: Logger;
  readonly signal: AbortSignal;
}

export interface TestbedOptions extends StartOptions {
  /** The script that the agent runs. It is a bundle, which needs nothing but Node. */
  readonly agentScript: string;
  readonly onPublished: (published: PublishedAddress) => void;
  readonly systemFaults: NemesisChoice;
}

export interface Runtime {
  readonly name: RuntimeName;
  /** Runs `docker compose config`, where Compose is at hand. A file that it rejects gives an `InputError`. */
  readonly composeConfig?: (paths: readonly string[], env: NodeJS.ProcessEnv) => Promise<string>;
  /** Gets ready to run the services as they are written. All that this makes goes when the workspace is released. */
  openInspector(deployment: Deployment, options: InspectorOptions): Promise<Inspector>;
  /** Refuses what this runtime cannot run, before anything starts. */
  check(cluster: Cluster): void;
  /** The image or the program that an instance runs. */
  programOf(instance: Instance, cluster: Cluster): string;
  /** What tells one build of that from another, if it can be known yet. */
  idOfProgram(name: string): Promise<string | undefined>;
  /** Why the cluster cannot have several testbeds at once, if it cannot. */
  whyOnlyOne(cluster: Cluster): string | undefined;
  /** All that this makes, even if it fails halfway, goes when the workspace is released. */
  readonly prepare: (cluster: Cluster, options: TestbedOptions) => Promise<Testbed>;
}
