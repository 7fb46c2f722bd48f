import { sum } from 'd3-array';
import { z } from 'zod';
import type { OnRevision } from '../../model/records/history.ts';
import { count } from '../../model/words.ts';
import type { OperationKinds } from '../workload.ts';

export const FIRST_REVISION = 1;

/** Long enough for a member to serve a watch from the past, say that it was compacted, and serve the next. */
const STEP_STREAM = { forMs: 1000, progressEveryMs: 20 };

export interface Change {
  readonly revision: number;
  readonly key: string;
  /** `null` is a delete. */
  readonly value: number | null;
}

/** A progress notification: the server's word that the first `after` changes are all that there are up to `revision`. */
export interface Bookmark {
  readonly revision: number;
  readonly after: number;
}

/** The changes under a prefix, from the revision `from` on. */
export interface Watch {
  readonly from: number;
  /** How long after the start of its stream it is opened. */
  readonly afterMs?: number;
  readonly changes: readonly Change[];
  /** How many of the changes each response had. */
  readonly batches?: readonly number[];
  readonly bookmarks?: readonly Bookmark[];
  /** The oldest revision that is left, if the server ended the watch because it had discarded what came next. */
  readonly compactedTo?: number;
}

/** A watch, and the stream that carries it for `forMs` at most. A client may ignore the optional settings. */
export interface Stream extends Watch {
  readonly forMs: number;
  /** How often the client asks for a progress notification. */
  readonly progressEveryMs?: number;
  /** For how long the client reads nothing at first, so that the server's buffers fill. */
  readonly stallMs?: number;
  /** More watches on the same stream. The client adds one from `compactedTo` for each that a compaction ends. */
  readonly others?: readonly Watch[];
}

export interface WatchOperation {
  readonly f: 'watch';
  /** The prefix that is watched. */
  readonly key: string;
  readonly value: Stream;
}

export interface EraseOperation {
  readonly f: 'erase';
  /** One that ends in "/" stands for all keys under it. */
  readonly key: string;
  /** The keys that it deleted. */
  readonly value: readonly string[];
}

export interface WatchClient {
  /** Resolves with the changes that came, however the stream ends. It rejects only if none did. */
  watch(prefix: string, stream: Stream): Promise<Stream>;
  /** Deletes in one revision, and resolves with the keys that there were. */
  erase(key: string, onRevision?: OnRevision): Promise<string[]>;
}

export function watchesOf(stream: Stream): Watch[] {
  return [stream, ...(stream.others ?? [])];
}

const watchSchema = z.object({
  from: z.number(),
  changes: z.array(z.object({ revision: z.number(), key: z.string() })),
  batches: z.array(z.number()).optional(),
  bookmarks: z.array(z.object({ revision: z.number(), after: z.number() })).optional(),
});

export const operations: OperationKinds<WatchOperation | EraseOperation, WatchClient> = {
  watch: {
    access: 'read',
    needs: ['watch'],
    perform: (client, { key, value }) => client.watch(key, value),
    renameKeys(stream, rename) {
      const renamed = <Each extends Watch>(watch: Each): Each => ({
        ...watch,
        changes: watch.changes.map((change) => ({ ...change, key: rename(change.key) })),
      });
      return { ...renamed(stream), others: stream.others?.map(renamed) };
    },
    step(_number, _last, { watches = 1 }: { readonly watches?: number } = {}) {
      const watch = { from: FIRST_REVISION, changes: [] };
      return { ...watch, ...STEP_STREAM, others: Array.from({ length: watches - 1 }, () => watch) };
    },
    value: watchSchema.extend({ others: z.array(watchSchema).optional() }),
    question: ({ value }) => `watch from revision ${value.from}`,
    answer({ value }) {
      const watches = watchesOf(value);
      const changes = count(
        sum(watches, (each) => each.changes.length),
        'change',
      );
      return watches.length > 1 ? `${changes} on ${watches.length} watches` : changes;
    },
  },
  erase: {
    access: 'read-write',
    needs: ['erase'],
    perform: (client, { key }, onRevision) => client.erase(key, onRevision),
    renameKeys: (keys, rename) => keys.map((key) => rename(key)),
    step: () => [],
    value: z.array(z.string()),
    answer: ({ value }) => count(value.length, 'deleted key'),
  },
};
