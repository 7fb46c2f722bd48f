import { parseHistoryLine } from '../../checker/linearizability/history-line.ts';
import { isKnown, isStrongLevel, Operations } from '../../checker/linearizability/operations.ts';
import type { HistoryLine } from '../../checker/linearizability/operations.ts';
import type { HistoryEvent } from '../../model/records/history.ts';
import type { WorkloadSet } from '../../workloads/workload-set.ts';
import { readLines } from './read-lines.ts';

export interface HistoryCounts {
  /** The operations that are judged for linearizability, and their keys. */
  readonly operations: number;
  readonly keys: number;
  /** How many are not, by reason. */
  readonly leftOut: Readonly<Record<string, number>>;
  /** How many of those are of the kinds that other checks read. */
  readonly others: number;
}

interface HistoryFile {
  readonly history: readonly HistoryEvent[];
  readonly paired: Operations;
  readonly counts: HistoryCounts;
}

/** Reads a history that anybody may have written. A bad line is an `InputError` with its number. */
export async function readHistoryFile(path: string, workloads: WorkloadSet): Promise<HistoryFile> {
  const history: HistoryEvent[] = [];
  const paired = new Operations();
  let others = 0;
  await readLines(path, (text, line) => {
    const event = parseHistoryLine(text) as HistoryEvent & HistoryLine;
    workloads.operations.get(event.f)?.validate?.(event);
    paired.add(event, line);
    history.push(event);
    if (event.type === 'invoke' && !(isKnown(event.f) && isStrongLevel(event.level))) others++;
  });
  const { byKey, leftOut } = paired.end();
  const operations = [...byKey.values()].reduce((sum, { length }) => sum + length, 0);
  const counts = { operations, keys: byKey.size, leftOut: Object.fromEntries(leftOut), others };
  return { history, paired, counts };
}
