import type { Remark, Workload } from '../workload.ts';
import { checkTransactions } from './check.ts';
import type { Example, Quoted } from './check.ts';
import { transactionGenerator } from './generator.ts';
import { operations } from './operations.ts';

/** Transactions on two or more of a few contended keys, which must be strictly serializable. */
export const transactions: Workload<typeof operations> = {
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
