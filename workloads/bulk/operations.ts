import { messageOf } from '../../model/errors.ts';
import type { RegisterClient } from '../register/operations.ts';
import type { OperationKinds } from '../workload.ts';

/** Here `key` is a prefix. `fill` makes `value` writes at once under it. `compact` may name the oldest revision to keep. */
export type BulkOperation =
  | { readonly f: 'fill'; readonly key: string; readonly value: number }
  | { readonly f: 'compact'; readonly key: string; readonly value: number | null };

export interface BulkClient extends Pick<RegisterClient, 'write'> {
  /** Has the system discard what it can of its past: old revisions, or the log behind a new snapshot. */
  compact(revision?: number): Promise<void>;
}

export const operations: OperationKinds<BulkOperation, BulkClient> = {
  fill: {
    access: 'chore',
    /** Waits for every write even if one fails, so that a struggling member is not sent more and more at once. */
    async perform(client, { key, value: length }) {
      const writes = Array.from({ length }, (_, index) => client.write(`${key}${index}`, index));
      const failure = (await Promise.allSettled(writes)).find((result) => result.status === 'rejected');
      // One refusal says nothing of the other writes.
      if (failure) throw new Error(messageOf(failure.reason));
      return undefined;
    },
  },
  compact: {
    access: 'chore',
    needs: ['compact'],
    perform: async (client, { value }) => void (await client.compact(value ?? undefined)),
  },
};
