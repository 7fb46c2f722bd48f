import type { Random } from '../../model/random.ts';
import { show } from '../../model/words.ts';
import type { BulkOperation } from '../bulk/operations.ts';
import { transactionGenerator } from '../transaction/index.ts';
import type { TransactionOperation } from '../transaction/operations.ts';
import type { OperationGenerator, Workload } from '../workload.ts';
import { checkWatches, type Example } from './check.ts';
import { operations, type WatchOperation } from './operations.ts';

/** Short streams test resuming, and long ones live through faults. */
const SHORTEST_STREAM_MS = 30;
const LONGEST_STREAM_MS = 10_000;

/** A stream that starts in the past is served from the store, where one that keeps up is served as writes happen. */
const REWIND_CHANCE = 0.2;
const LONGEST_REWIND = 100;

const COMPACTION_CHANCE = 0.003;

const FIRST_REVISION = 1;

function watchGenerator(
  prefix: string,
  random: Random,
): OperationGenerator<WatchOperation | TransactionOperation | BulkOperation> {
  const writes = transactionGenerator(prefix, random);
  /** The next revision of each watcher that has no stream. One is always waiting, so that watchers change members. */
  const waiting = [FIRST_REVISION];
  return {
    next: () =>
      random.chance(COMPACTION_CHANCE) ? { f: 'compact', key: prefix, value: null } : writes.next(),
    nextLong() {
      const rewind = random.chance(REWIND_CHANCE) ? random.integer(1, LONGEST_REWIND) : 0;
      const from = Math.max((waiting.shift() ?? FIRST_REVISION) - rewind, FIRST_REVISION);
      if (waiting.length === 0) waiting.push(FIRST_REVISION);
      const forMs = Math.round(random.logUniform(SHORTEST_STREAM_MS, LONGEST_STREAM_MS));
      return { f: 'watch', key: prefix, value: { from, forMs, changes: [] } };
    },
    ended({ f, value }) {
      if (f !== 'watch') return;
      const last = value.changes.at(-1);
      waiting.push(value.compactedTo ?? (last ? last.revision + 1 : value.from));
    },
  };
}

/** Transactions, and watchers of their keys. When a watcher's stream ends, it resumes on whichever member is free. */
export const watches: Workload = {
  generator: watchGenerator,
  operations,
  checks: { watches: checkWatches },
  sentences: {
    'watch-repeat': 'A watch gave a change twice, or one from before its start.',
    'watch-order': 'A watch gave changes out of order.',
    'watch-gap': 'A watch skipped a change.',
    'watch-unwritten': 'A watch gave a change that nobody made.',
  },
  remarks: ({ stream, change }: Example) => [
    { after: stream, text: `That stream is wrong about ${show(change)}.` },
  ],
};
