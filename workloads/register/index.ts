import { checkLinearizability } from '../../checker/linearizability/index.ts';
import type { Random } from '../../model/random.ts';
import { hasSucceeded, type Completion } from '../../model/records/history.ts';
import type { HasMethod, Workload } from '../workload.ts';
import { checkAcknowledgedWrites } from './lost-writes.ts';
import { operations, valueAfter, type RegisterOperation, type Value } from './operations.ts';
import { checkRevisions } from './revisions.ts';
import { checkStaleReads } from './stale-reads.ts';

export const LIVE_KEYS = 4;
const OPERATIONS_PER_KEY = 12;

/** The number of the oldest key that is still in use after `count` operations. */
export function oldestLiveKey(count: number): number {
  return Math.floor(count / OPERATIONS_PER_KEY);
}

interface RegisterOptions {
  readonly readLevels?: readonly string[];
  readonly has?: HasMethod;
  /** Whether a compare-and-swap may expect that its key is absent. */
  readonly swapsAbsentKeys?: boolean;
}

/**
 * Keys are retired early, so that many writes are the last on their key, and the loss of one shows in the replicas.
 * Refused operations retire none, or the first reads after an outage would only ask for keys that were never written.
 */
export function registerGenerator(
  prefix: string,
  random: Random,
  { readLevels = [], has = () => true, swapsAbsentKeys = true }: RegisterOptions = {},
): { next(): RegisterOperation; ended(completion: Completion): void } {
  const lastSeen = new Map<string, Value>();
  const kinds = has('compareAndSwap') ? (['read', 'write', 'cas'] as const) : (['read', 'write'] as const);
  let count = 0;
  let refused = 0;
  return {
    next() {
      const value = ++count;
      const key = `${prefix}${oldestLiveKey(count - refused) + random.integer(0, LIVE_KEYS - 1)}`;
      const f = random.pick(kinds);
      if (f === 'read') {
        return { f, key, value: null, level: readLevels.length > 0 ? random.pick(readLevels) : undefined };
      }
      const expected = lastSeen.get(key) ?? null;
      if (f === 'write' || (expected === null && !swapsAbsentKeys)) return { f: 'write', key, value };
      return { f, key, value: [expected, value] };
    },
    ended(completion) {
      if (completion.type === 'fail' && !hasSucceeded(completion)) refused++;
      const value = valueAfter(completion);
      if (value !== undefined) lastSeen.set(completion.key, value);
    },
  };
}

/** Reads, writes and compare-and-swaps on a few contended registers. Each read takes one of `readLevels`, if any. */
export function registers(
  readLevels: readonly string[] = [],
  { swapsAbsentKeys }: Pick<RegisterOptions, 'swapsAbsentKeys'> = {},
): Workload {
  return {
    generator: (prefix, random, _, has) =>
      registerGenerator(prefix, random, { readLevels, has, swapsAbsentKeys }),
    operations,
    checks: {
      'acknowledged writes': checkAcknowledgedWrites,
      linearizability: checkLinearizability,
      revisions: checkRevisions,
      'stale reads': checkStaleReads,
    },
    // A finding of linearizability goes by its `anomaly`, where that is listed.
    sentences: {
      linearizability: 'Clients saw results that no order of their operations can explain.',
      'stale-read': 'A client read a value that had already been overwritten.',
      'unwritten-read': 'A client read a value that nobody had written.',
      'uncommitted-read': 'A client read a value that the cluster never committed.',
      'double-cas': 'Two compare-and-swaps both replaced the same value.',
      'wrong-cas': 'A compare-and-swap acted on a value that the key did not hold.',
      'revision-fell': 'The revision of the store went back.',
      'revision-reused': 'Two writes were given the same revision.',
      'lost-write': 'A write was acknowledged and then lost.',
      'unwritten-value': 'The cluster ended up with a value that nobody wrote.',
    },
  };
}
