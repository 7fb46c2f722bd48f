import { z } from 'zod';
import type { OnRevision } from '../../model/records/history.ts';
import { show } from '../../model/words.ts';
import type { Value } from '../register/operations.ts';
import type { OperationKinds } from '../workload.ts';

/** All its reads come before its writes. In an invocation, `read` only names the keys. */
export interface Transaction {
  readonly read: Readonly<Record<string, Value>>;
  readonly write: Readonly<Record<string, number>>;
  /** The revision of its writes, where the system numbers them. */
  readonly revision?: number;
}

export interface TransactionOperation {
  readonly f: 'txn';
  /** The prefix of its keys. */
  readonly key: string;
  readonly value: Transaction;
}

export interface TransactionClient {
  /** Reads and then writes in one atomic step, at the system's strongest level. Resolves with the reads filled in. */
  transact(transaction: Transaction, onRevision?: OnRevision): Promise<Transaction>;
}

const byKey = z.record(z.string(), z.unknown());

export const operations: OperationKinds<TransactionOperation, TransactionClient> = {
  txn: {
    access: 'read-write',
    needs: ['transact'],
    perform: (client, { value }, onRevision) => client.transact(value, onRevision),
    writes: ({ value }) => value.write,
    renameKeys(transaction, rename) {
      const renamed = <Item>(record: Readonly<Record<string, Item>>): Record<string, Item> =>
        Object.fromEntries(Object.entries(record).map(([key, value]) => [rename(key), value]));
      return { ...transaction, read: renamed(transaction.read), write: renamed(transaction.write) };
    },
    value: z.object({ read: byKey.optional(), write: byKey }),
    question: ({ value }) => `txn writing ${show(value.write)}`,
    answer: ({ value }) => show(value.read),
  },
};
