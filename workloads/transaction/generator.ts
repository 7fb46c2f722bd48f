import { LIVE_KEYS, oldestLiveKey } from '../workload.ts';
import type { WorkloadFactory } from '../workload.ts';

const READ_ONLY_CHANCE = 0.3;
const WRITE_CHANCE = 0.7;

/**
 * Transactions on two or more of a few contended keys. Each reads every key that it writes, which tells the oracle
 * the order of that key's values, and writes its own number to all of them.
 */
export const transactions: WorkloadFactory = (prefix, random) => {
  let count = 0;
  return {
    next() {
      const number = ++count;
      const keys = Array.from(
        { length: LIVE_KEYS },
        (_, index) => `${prefix}${oldestLiveKey(count) + index}`,
      );
      for (let spare = random.integer(0, LIVE_KEYS - 2); spare > 0; spare--) {
        keys.splice(random.integer(0, keys.length - 1), 1);
      }
      const written = random.chance(READ_ONLY_CHANCE) ? [] : keys.filter(() => random.chance(WRITE_CHANCE));
      const read = Object.fromEntries(keys.map((key) => [key, null]));
      const write = Object.fromEntries(written.map((key) => [key, number]));
      return { f: 'txn', key: prefix, value: { read, write } };
    },
  };
};
