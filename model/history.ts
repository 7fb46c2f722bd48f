/** What a register holds; `null` is a key that does not exist. */
export type Value = number | null;

export type Operation =
  | { readonly f: 'read'; readonly key: string; readonly value: Value; readonly level?: string }
  | { readonly f: 'write' | 'append'; readonly key: string; readonly value: number }
  | { readonly f: 'cas'; readonly key: string; readonly value: readonly [expected: Value, next: number] };

/** One line of a history, in Jepsen's shape. `fail` had no effect; `info` may or may not have. */
export type HistoryEvent = Operation & {
  readonly process: number;
  readonly type: 'invoke' | 'ok' | 'fail' | 'info';
  readonly error?: string;
  readonly node?: string;
  readonly ms?: number;
};
