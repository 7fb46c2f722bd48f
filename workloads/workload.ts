import type { Random } from '../model/random.ts';
import type { Completion, Operation, Value } from '../model/records/history.ts';

/** Decides what the clients ask for next. One serves all the clients of a round. */
export interface Workload {
  next(): Operation;
  /** For operations that stay open for long. Each member gets one more client process, which does only these. */
  nextLong?(): Operation;
  /** Told of each value that a key was seen to hold. */
  saw?(key: string, value: Value): void;
  /** Told how each operation ended. */
  ended?(completion: Completion): void;
  /** Whether it has built up the state that faults should meet. The first fault waits a little for that. */
  isPrepared?(): boolean;
  /** A last look, which is taken through every member once the cluster has healed. */
  last?(): Operation;
}

/**
 * The keys that start with `prefix` are compared between replicas and with the history. No value may be written to
 * them twice, so that a value names its write. `requestMs` is the time that a client gives one request.
 */
export type WorkloadFactory = (prefix: string, random: Random, requestMs?: number) => Workload;

export const LIVE_KEYS = 4;
const OPERATIONS_PER_KEY = 12;

/** The number of the oldest key that is still in use after `count` operations. */
export function oldestLiveKey(count: number): number {
  return Math.floor(count / OPERATIONS_PER_KEY);
}

/**
 * Reads, writes and compare-and-swaps on a few contended registers. Keys are retired early, so that many writes
 * are the last on their key and can be missed. Each read takes one of `readLevels`, if any are given.
 */
export function registers(readLevels: readonly string[] = []): WorkloadFactory {
  return (prefix, random) => {
    const lastSeen = new Map<string, Value>();
    let count = 0;
    return {
      next() {
        const value = ++count;
        const key = `${prefix}${oldestLiveKey(count) + random.integer(0, LIVE_KEYS - 1)}`;
        const f = random.pick(['read', 'write', 'cas'] as const);
        if (f === 'read') {
          return { f, key, value: null, level: readLevels.length > 0 ? random.pick(readLevels) : undefined };
        }
        return f === 'write' ? { f, key, value } : { f, key, value: [lastSeen.get(key) ?? null, value] };
      },
      saw: (key, value) => void lastSeen.set(key, value),
    };
  };
}

/** Appends of unique values to one list, in which each must end up once: neither lost nor doubled. */
export const inserts: WorkloadFactory = (prefix) => {
  let count = 0;
  return { next: () => ({ f: 'append', key: `${prefix}list`, value: ++count }) };
};
