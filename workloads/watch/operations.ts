import { z } from 'zod';
import { count } from '../../model/words.ts';
import type { OperationKinds } from '../workload.ts';

export interface Change {
  readonly revision: number;
  readonly key: string;
  readonly value: number;
}

/** One stream of the changes under a prefix, from the revision `from` on. It is kept open for `forMs` at most. */
export interface Watch {
  readonly from: number;
  readonly forMs: number;
  readonly changes: readonly Change[];
  /** The oldest revision that is left, if the server ended the stream because it had discarded what came next. */
  readonly compactedTo?: number;
}

export interface WatchOperation {
  readonly f: 'watch';
  /** The prefix that is watched. */
  readonly key: string;
  readonly value: Watch;
}

export interface WatchClient {
  /** Resolves with the changes that came, however the stream ends. It rejects only if none did. */
  watch(prefix: string, watch: Watch): Promise<Watch>;
}

export const operations: OperationKinds<WatchOperation, WatchClient> = {
  watch: {
    access: 'read',
    needs: ['watch'],
    perform: (client, { key, value }) => client.watch(key, value),
    renameKeys: (watch, rename) => ({
      ...watch,
      changes: watch.changes.map((change) => ({ ...change, key: rename(change.key) })),
    }),
    value: z.object({
      from: z.number(),
      changes: z.array(z.object({ revision: z.number(), key: z.string() })),
    }),
    question: ({ value }) => `watch from revision ${value.from}`,
    answer: ({ value }) => count(value.changes.length, 'change'),
  },
};
