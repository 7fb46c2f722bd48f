/** The lines of a history, in Jepsen's shape. What an `f` means, and what its `value` holds, is up to its workload. */

export interface Operation {
  readonly f: string;
  readonly key: string;
  readonly value: unknown;
}

/** How an operation ended. `fail` had no effect; `info` may or may not have. */
export type Completion<Op extends Operation = Operation> = Op & {
  readonly type: 'ok' | 'fail' | 'info';
  readonly error?: string;
  /** The revision of the whole store that came with the answer, in a system that gives one. */
  readonly revision?: number;
};

/** How a client gives a completion its `revision`. */
export type OnRevision = (revision: number) => void;

export type HistoryEvent<Op extends Operation = Operation> = Op & {
  readonly process: number;
  readonly type: 'invoke' | Completion['type'];
  readonly error?: string;
  readonly revision?: number;
  readonly node?: string;
  readonly ms?: number;
};

/** Steps number their client processes and values from here: beyond the reach of any workload, and within 32 bits. */
export const FIRST_STEP_NUMBER = 1_000_000_001;

/** The error of a conditional update, such as a compare-and-swap, that found another value. */
export const MISMATCH = 'mismatch';

/** A mismatch counts, since the cluster did answer. */
export function hasSucceeded({ type, error }: Pick<HistoryEvent, 'type' | 'error'>): boolean {
  return type === 'ok' || error === MISMATCH;
}
