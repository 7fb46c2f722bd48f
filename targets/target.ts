import type { Codec } from '../codecs/codec.ts';
import type { Endpoint, Timeouts } from '../model/cluster.ts';
import type { Value } from '../model/history.ts';
import type { NodeStatus } from '../model/observations.ts';

/** How a Compose service starts its program. */
export interface Launch {
  readonly image?: string;
  /** Entrypoint and command together, with any `sh -c` script taken apart. */
  readonly words: readonly string[];
  readonly environment: Readonly<Record<string, string>>;
}

/** What a member's flags and environment say about it. */
export interface MemberSettings {
  /** Where its peers dial it. The host is absent if only a running container could tell. */
  readonly peers: readonly { readonly host?: string; readonly port: number }[];
  /** Why our clients cannot use it is given in place of a port. */
  readonly client: { readonly port: number } | { readonly problem: string };
  readonly timeouts: Timeouts;
  /** Known to found the cluster with its peers, rather than join one that is running. */
  readonly isFounder: boolean;
}

/** A client of one member. It sends each request once, and a request that fails or times out rejects. */
export interface Client {
  /** Whether a request would leave at once. If not, the client starts connecting. */
  isConnected(): boolean;
  /** A linearizable read. */
  read(key: string): Promise<Value>;
  write(key: string, value: number): Promise<void>;
  /** Resolves to false if the key held another value. */
  compareAndSwap(key: string, expected: Value, next: number): Promise<boolean>;
  /** The member's own copy of every key with this prefix, read without asking its peers. */
  readOwnCopy(prefix: string): Promise<Record<string, number>>;
  status(): Promise<NodeStatus>;
  /** Rejects the requests that are still open. */
  close(): void;
}

export interface LogPoint {
  readonly point: string;
  readonly pattern: RegExp;
  readonly weight: number;
}

/** All that is particular to one system. */
export interface Target {
  readonly name: string;
  readonly codec: Codec;
  /** The settings of a member that sets nothing. */
  readonly defaults: MemberSettings;
  /** The longest timer in the transport that does not scale with the cluster's timeouts. */
  readonly fixedTimerMs: number;
  readonly logPoints: readonly LogPoint[];
  /** The first line that a dying member prints. Group 1 is the cause, without times or addresses. */
  readonly fatalOutput: readonly RegExp[];
  /** The member's settings, if the service is a member. */
  recognise(launch: Launch): MemberSettings | undefined;
  /** The program that an image runs when the service names none. */
  programOf(image: string): string | undefined;
  connect(endpoint: Endpoint, timeoutMs: number): Client;
}
