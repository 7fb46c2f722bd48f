import { checkLinearizability } from '../../checker/linearizability/index.ts';
import type { Workload } from '../workload.ts';
import { registerGenerator } from './generator.ts';
import { checkAcknowledgedWrites } from './lost-writes.ts';
import { operations } from './operations.ts';
import { checkStaleReads } from './stale-reads.ts';

/** Reads, writes and compare-and-swaps on a few contended registers. Each read takes one of `readLevels`, if any. */
export function registers(readLevels: readonly string[] = []): Workload<typeof operations> {
  return {
    generator: (prefix, random) => registerGenerator(prefix, random, readLevels),
    operations,
    checks: {
      'acknowledged writes': checkAcknowledgedWrites,
      linearizability: checkLinearizability,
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
      'lost-write': 'A write was acknowledged and then lost.',
      'unwritten-value': 'The cluster ended up with a value that nobody wrote.',
    },
  };
}
