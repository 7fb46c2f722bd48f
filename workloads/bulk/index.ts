import type { Random } from '../../model/random.ts';
import { registerGenerator } from '../register/index.ts';
import type { RegisterOperation } from '../register/operations.ts';
import type { HasMethod, OperationGenerator, Workload } from '../workload.ts';
import { operations, type BulkOperation } from './operations.ts';

/** Apart from the keys that replicas are compared on, since the history does not list these writes one by one. */
const FILLER_PREFIX = 'conan-proxy/filler/';

/** Twice what the longest usual log keeps behind a snapshot, which is about 10,000 entries. */
const MOST_WRITES = 20_000;
const WRITES_PER_FILL = 32;
/** Fills go round this many sets of keys, which keeps a snapshot small. */
const KEY_SETS = 16;

const FILL_CHANCE = 0.3;
const COMPACTION_CHANCE = 0.01;

function bulkGenerator(
  prefix: string,
  random: Random,
  compacts: boolean,
  has?: HasMethod,
): OperationGenerator<BulkOperation | RegisterOperation> {
  const registers = registerGenerator(prefix, random, { has });
  let fills = 0;
  /** False from a failed fill to the next write that succeeds, so that an outage does not use up the load. */
  let isServing = true;
  return {
    next() {
      if (compacts && random.chance(COMPACTION_CHANCE)) return { f: 'compact', key: prefix, value: null };
      const mayFill = isServing && fills * WRITES_PER_FILL < MOST_WRITES;
      if (!mayFill || !random.chance(FILL_CHANCE)) return registers.next();
      return { f: 'fill', key: `${FILLER_PREFIX}${fills++ % KEY_SETS}/`, value: WRITES_PER_FILL };
    },
    ended(completion) {
      const { f, type } = completion;
      registers.ended(completion);
      if (f === 'fill' || (f === 'write' && type === 'ok')) isServing = type === 'ok';
    },
  };
}

/**
 * Pushes the log forward with many small writes, so that it is cut and a member that lags needs a snapshot. The
 * register operations among them show whether the snapshot was right. `compacts` says that the client has `compact`.
 */
export function bulk({ compacts = false } = {}): Workload {
  return { generator: (prefix, random, _, has) => bulkGenerator(prefix, random, compacts, has), operations };
}
