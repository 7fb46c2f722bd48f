import type { Random } from '../../model/random.ts';
import { show } from '../../model/words.ts';
import type { BulkOperation } from '../bulk/operations.ts';
import { oldestLiveKey } from '../register/index.ts';
import type { RegisterOperation } from '../register/operations.ts';
import { transactionGenerator } from '../transaction/index.ts';
import type { TransactionOperation } from '../transaction/operations.ts';
import type { OperationGenerator, Workload } from '../workload.ts';
import { checkWatches, type Example } from './check.ts';
import { operations, type EraseOperation, type WatchOperation } from './operations.ts';
import { Watchers } from './watchers.ts';

/** Each round draws one. Rare compactions leave a past to catch up on, and frequent ones meet the watches. */
const COMPACTION_CHANCES = [0.001, 0.05] as const;
/** Otherwise all but the newest revision is discarded. */
const COMPACTION_AT_WATCH_CHANCE = 0.5;

/** Of the operations, those on keys that come and go. */
const BRIEF_SHARE = 0.4;
const BRIEF_KEYS = 3;
const WRITE_CHANCE = 0.6;
const RANGE_CHANCE = 0.3;

type Drawn = WatchOperation | EraseOperation | RegisterOperation | TransactionOperation | BulkOperation;

/** Writes and deletes a few keys, singly or all at once. They are not those of transactions, whose check allows no delete. */
function briefKeyGenerator(prefix: string, random: Random): OperationGenerator<Drawn> {
  let count = 0;
  return {
    next() {
      const range = `${prefix}brief/${oldestLiveKey(++count)}/`;
      const key = `${range}${random.integer(1, BRIEF_KEYS)}`;
      if (random.chance(WRITE_CHANCE)) return { f: 'write', key, value: count };
      return { f: 'erase', key: random.chance(RANGE_CHANCE) ? range : key, value: [] };
    },
  };
}

function watchGenerator(prefix: string, random: Random, briefShare: number): OperationGenerator<Drawn> {
  const transactions = transactionGenerator(prefix, random);
  const briefKeys = briefKeyGenerator(prefix, random);
  const watchers = new Watchers(random);
  const compactionChance = random.logUniform(...COMPACTION_CHANCES);
  /** Where the newest stream starts. */
  let watched: number | null = null;
  return {
    next() {
      if (random.chance(compactionChance)) {
        const value = random.chance(COMPACTION_AT_WATCH_CHANCE) ? watched : null;
        return { f: 'compact', key: prefix, value };
      }
      return (random.chance(briefShare) ? briefKeys : transactions).next();
    },
    nextLong() {
      const value = watchers.next();
      watched = value.from;
      return { f: 'watch', key: prefix, value };
    },
    ended({ f, value }) {
      if (f === 'watch') watchers.ended(value);
    },
  };
}

/** Transactions, and watchers of their keys. */
export const watches: Workload = {
  generator: (prefix, random) => watchGenerator(prefix, random, 0),
  operations,
  checks: { watches: checkWatches },
  sentences: {
    'watch-repeat': 'A watch gave a change twice, or one from before its start.',
    'watch-order': 'A watch gave changes out of order.',
    'watch-gap': 'A watch skipped a change.',
    'watch-unwritten': 'A watch gave a change that nobody made.',
    'watch-split': 'A watch gave one revision in pieces.',
    'watch-progress': 'A watch was said to be up to date while it lacked a change.',
  },
  remarks: ({ stream, change }: Example) => [
    { after: stream, text: `That stream is wrong about ${show(change)}.` },
  ],
};

/** The same for a client that has `erase`, with keys that are deleted too. */
export const watchesWithDeletes: Workload = {
  ...watches,
  generator: (prefix, random) => watchGenerator(prefix, random, BRIEF_SHARE),
};
