import { show } from '../../model/words.ts';
import type { Workload } from '../workload.ts';
import { checkWatches } from './check.ts';
import type { Example } from './check.ts';
import { watchGenerator } from './generator.ts';
import { operations } from './operations.ts';

/** Transactions, and watchers of their keys. When a watcher's stream ends, it resumes on whichever member is free. */
export const watches: Workload<typeof operations> = {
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
