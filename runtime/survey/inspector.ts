import type { Logger } from 'pino';
import type { Endpoint } from '../../model/cluster.ts';
import type { Target } from '../../targets/target.ts';
import { evaluating } from '../host/programs.ts';
import type { Workspace } from '../host/workspace.ts';

/** How much of a failed service's output is shown. */
export const LAST_LINES = 20;

/** A process that listens on a port which other containers can reach. */
export interface Listener {
  readonly words: readonly string[];
  readonly environment: Readonly<Record<string, string>>;
  readonly ports: readonly number[];
  /** For each path that was asked for, the text of that file or of those in that folder. */
  readonly files: Readonly<Record<string, Readonly<Record<string, string>>>>;
}

export interface ContainerState {
  readonly hostname: string;
  readonly addresses: readonly string[];
  readonly listeners: readonly Listener[];
  /** Its connections, with those that it has just closed. */
  readonly sockets: readonly { readonly near: Endpoint; readonly far: Endpoint }[];
}

/** The first bytes of a connection, in hex. */
export interface Handshake extends Endpoint {
  readonly hex: string;
}

export interface InspectorOptions {
  readonly workspace: Workspace;
  /** The system that the file suggests, for a runtime that has to stand in for its image. */
  readonly presumed: Target;
  readonly logger: Logger;
  readonly signal: AbortSignal;
}

/** Looks into the user's services while they run as written, on copies of their data. */
export interface Inspector {
  start(): Promise<void>;
  /** The instances that have not ended. */
  running(): Promise<string[]>;
  /** Runs Node in an instance's network, where it sees its processes, and gives the output. Nothing between two starts. */
  runBeside(instance: string, nodeArguments: readonly string[]): Promise<string | undefined>;
  /** The last lines of each instance that has failed. */
  lastOutputOfFailed(): Promise<ReadonlyMap<string, readonly string[]>>;
}

async function ask<Answer>(
  inspector: Inspector,
  instance: string,
  program: string,
  order: object,
): Promise<Answer | undefined> {
  const output = await inspector.runBeside(instance, evaluating(new URL(program, import.meta.url), order));
  return output === undefined ? undefined : (JSON.parse(output) as Answer);
}

export function inspect(
  inspector: Inspector,
  instance: string,
  paths: readonly string[],
): Promise<ContainerState | undefined> {
  return ask(inspector, instance, 'inspect.js', { paths });
}

/** Cuts an instance off from these endpoints for a time, and takes what it sends when it dials them. */
export async function captureHandshakes(
  inspector: Inspector,
  instance: string,
  endpoints: readonly Endpoint[],
  durationMs: number,
): Promise<Handshake[]> {
  return (await ask(inspector, instance, 'capture-handshakes.js', { endpoints, durationMs })) ?? [];
}

export function portsOf(state?: ContainerState): number[] {
  return [...new Set(state?.listeners.flatMap(({ ports }) => ports))];
}
