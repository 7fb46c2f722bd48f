import type { Lease, Transaction, Value, Watch } from '../../model/records/history.ts';
import type { Copy, NodeStatus } from '../../model/records/observations.ts';

/** Thrown for a request that certainly had no effect. After any other error the outcome is unknown. */
export class Refused extends Error {}

/** A client of one member. It sends each request once, and a request that fails or times out rejects. */
export interface Client {
  /** Whether a request could leave at once. If not, the client starts connecting. */
  isConnected(): boolean;
  /** Creates what the workloads need, such as tables. It is tried on every member until one succeeds, and may be repeated. */
  setUp?(): Promise<void>;
  /** Reads at the system's strongest level, or at the `level` that a workload names. */
  read(key: string, level?: string): Promise<Value>;
  write(key: string, value: number): Promise<void>;
  /** Resolves to false if the key held another value. */
  compareAndSwap(key: string, expected: Value, next: number): Promise<boolean>;
  /** Adds a value to the key's list, in a way that would show if it were done twice. */
  append?(key: string, value: number): Promise<void>;
  /** Makes a lease of at least `ttlMs`, and a key that is deleted when the lease expires. */
  grant?(key: string, ttlMs: number): Promise<Lease>;
  /** Resolves to nothing if the server knows no such lease. */
  renew?(id: string): Promise<Lease | undefined>;
  /** The keys with this prefix, read at the system's strongest level. */
  listKeys?(prefix: string): Promise<string[]>;
  /** Reads and then writes in one atomic step, at the system's strongest level. Resolves with the reads filled in. */
  transact?(transaction: Transaction): Promise<Transaction>;
  /** Resolves with the changes that came, however the stream ends. It rejects only if none did. */
  watch?(prefix: string, watch: Watch): Promise<Watch>;
  /** Has the system discard what it can of its past: old revisions, or the log behind a new snapshot. */
  compact?(): Promise<void>;
  /** The member's own copy of every key with this prefix, read without asking its peers. */
  readOwnCopy(prefix: string): Promise<Copy>;
  status(): Promise<NodeStatus>;
  /** Rejects the requests that are still open. It may be called twice. */
  close(): void;
}
