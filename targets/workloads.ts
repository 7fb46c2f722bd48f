import type { Random } from '../fuzzer/random.ts';
import type { Operation, Value } from '../model/history.ts';

/** Decides what the clients ask for next. One serves all the clients of a round. */
export interface Workload {
  next(): Operation;
  /** Told of each value that a key was seen to hold. */
  saw(key: string, value: Value): void;
}

const LIVE_KEYS = 4;
const OPERATIONS_PER_KEY = 12;

/**
 * Reads, writes and compare-and-swaps on a few contended registers. No value is written twice, so a value
 * names its write; and keys are retired early, so that many writes are the last on their key and can be missed.
 */
function registers(prefix: string, random: Random): Workload {
  const lastSeen = new Map<string, Value>();
  let count = 0;
  return {
    next() {
      const value = ++count;
      const key = `${prefix}${Math.floor(count / OPERATIONS_PER_KEY) + random.integer(0, LIVE_KEYS - 1)}`;
      const f = random.pick(['read', 'write', 'cas'] as const);
      if (f === 'read') return { f, key, value: null };
      return f === 'write' ? { f, key, value } : { f, key, value: [lastSeen.get(key) ?? null, value] };
    },
    saw: (key, value) => void lastSeen.set(key, value),
  };
}

export const WORKLOADS = { kv: registers } satisfies Record<
  string,
  (prefix: string, random: Random) => Workload
>;

export type WorkloadName = keyof typeof WORKLOADS;

export const WORKLOAD_NAMES = Object.keys(WORKLOADS) as WorkloadName[];
