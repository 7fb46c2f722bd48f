import type { Random } from '../../model/random.ts';
import { LIVE_KEYS, oldestLiveKey } from '../register/index.ts';
import type { OperationGenerator, Remark, Workload } from '../workload.ts';
import { checkTransactions, type Example, type Quoted } from './check.ts';
import { operations, type TransactionOperation } from './operations.ts';

const READ_ONLY_CHANCE = 0.3;
const WRITE_CHANCE = 0.7;

/** Each reads every key that it writes, which shows the order of that key's values, and writes its own number. */
export function transactionGenerator(
  prefix: string,
  random: Random,
): OperationGenerator<TransactionOperation> {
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
}

/** Transactions on two or more of a few contended keys, which must be strictly serializable. */
export const transactions: Workload = {
  generator: transactionGenerator,
  operations,
  checks: { transactions: checkTransactions },
  sentences: {
    'transaction-unwritten': 'A transaction read a value that nobody had written.',
    'transaction-cycle': 'Transactions saw each other in a way that no order explains.',
  },
  remarks(example: Example) {
    if ('reader' in example) return onFinalCopy(example.reader);
    return example.cycle.flatMap(({ transaction, comesBeforeTheNextBecause: cause }) => [
      { after: transaction, text: `It must come before the next of the cycle, because ${cause}.` },
      ...onFinalCopy(transaction),
    ]);
  },
};

function onFinalCopy(quoted: Quoted): Remark[] {
  if (!('finalCopyOf' in quoted)) return [];
  const node = quoted.finalCopyOf;
  return [{ node, text: `At the end, ${node} has its copy read, which counts as a last transaction.` }];
}
