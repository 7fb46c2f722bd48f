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

export type Operation = RegisterOperation | LeaseOperation;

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
