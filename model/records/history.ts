/** What a register holds; `null` is a key that does not exist. */
export type Value = number | null;

export type RegisterOperation =
  | { readonly f: 'read'; readonly key: string; readonly value: Value; readonly level?: string }
  | { readonly f: 'write' | 'append'; readonly key: string; readonly value: number }
  | { readonly f: 'cas'; readonly key: string; readonly value: readonly [expected: Value, next: number] };

/** A lease or a session, whose key is deleted when it expires. */
export interface Lease {
  /** Empty until the server has granted it. */
  readonly id: string;
  /** As asked for in an invocation, and as the server gave it in an acknowledgement. */
  readonly ttlMs: number;
}

/** The error of a `renew` whose lease the server does not know. */
export const NO_SUCH_LEASE = 'no such lease';

/** `leased` lists the keys that still exist under the prefix `key`, each without that prefix. */
export type LeaseOperation =
  | { readonly f: 'grant' | 'renew'; readonly key: string; readonly value: Lease }
  | { readonly f: 'leased'; readonly key: string; readonly value: readonly string[] };

/** All its reads come before its writes. In an invocation, `read` only names the keys. */
export interface Transaction {
  readonly read: Readonly<Record<string, Value>>;
  readonly write: Readonly<Record<string, number>>;
  /** The revision of its writes, where the system numbers them. */
  readonly revision?: number;
}

export interface Change {
  readonly revision: number;
  readonly key: string;
  readonly value: number;
}

/** One stream of the changes under a prefix, from the revision `from` on. It is kept open for `forMs` at most. */
export interface Watch {
  readonly from: number;
  readonly forMs: number;
  readonly changes: readonly Change[];
  /** The oldest revision that is left, if the server ended the stream because it had discarded what came next. */
  readonly compactedTo?: number;
}

/** Here `key` is a prefix. `fill` makes `value` writes at once under it, which no oracle reads. */
export type PrefixOperation =
  | { readonly f: 'txn'; readonly key: string; readonly value: Transaction }
  | { readonly f: 'watch'; readonly key: string; readonly value: Watch }
  | { readonly f: 'fill'; readonly key: string; readonly value: number }
  | { readonly f: 'compact'; readonly key: string; readonly value: null };

export type Operation = RegisterOperation | LeaseOperation | PrefixOperation;

/** How an operation ended. `fail` had no effect; `info` may or may not have. */
export type Completion = Operation & { readonly type: 'ok' | 'fail' | 'info'; readonly error?: string };

/** One line of a history, in Jepsen's shape. */
export type HistoryEvent = Operation & {
  readonly process: number;
  readonly type: 'invoke' | Completion['type'];
  readonly error?: string;
  readonly node?: string;
  readonly ms?: number;
};

/** Steps number their client processes and values from here: beyond the reach of any workload, and within 32 bits. */
export const FIRST_STEP_NUMBER = 1_000_000_001;

/** A compare-and-swap that found another value has done its work too. */
export function hasSucceeded({ type, error }: Pick<HistoryEvent, 'type' | 'error'>): boolean {
  return type === 'ok' || error === 'mismatch';
}
