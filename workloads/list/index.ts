import { show } from '../../model/words.ts';
import type { Workload } from '../workload.ts';
import { checkLists, type Example } from './check.ts';
import { operations, type Append } from './operations.ts';

/** Appends of unique values to one list, in which each must end up once: neither lost nor doubled. */
export const inserts: Workload = {
  generator(prefix) {
    let count = 0;
    return { next: (): Append => ({ f: 'append', key: `${prefix}list`, value: ++count }) };
  },
  operations,
  checks: { lists: checkLists },
  sentences: {
    'duplicate-insert': 'One insert was applied more than once.',
    'lost-insert': 'An insert was acknowledged and then lost.',
    'unwritten-insert': 'The cluster kept a row whose insert had failed, or was never sent.',
  },
  remarks: ({ node, copies, value }: Example) => [
    { node, text: `At the end, ${node} holds ${copies} copies of ${show(value)}.` },
  ],
};
