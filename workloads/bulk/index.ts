import type { Workload } from '../workload.ts';
import { bulkGenerator } from './generator.ts';
import { operations } from './operations.ts';

/**
 * Pushes the log forward with many small writes, so that it is cut and a member that lags needs a snapshot. The
 * register operations among them show whether the snapshot was right. `compacts` says that the client has `compact`.
 */
export function bulk({ compacts = false } = {}): Workload<typeof operations> {
  return { generator: (prefix, random) => bulkGenerator(prefix, random, compacts), operations };
}
