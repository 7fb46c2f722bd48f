import { readerFor, type HistoryReader } from '../../checker/history/formats.ts';
import { hasIndependentKeys, keySplitter } from '../../checker/history/independent-keys.ts';
import { isKnown, isStrongLevel, Operations } from '../../checker/linearizability/operations.ts';
import type { HistoryLine } from '../../checker/linearizability/operations.ts';
import { InputError, messageOf } from '../../model/errors.ts';
import type { HistoryEvent } from '../../model/records/history.ts';
import { present } from '../../model/words.ts';
import type { WorkloadSet } from '../../workloads/workload-set.ts';
import { errorAt, readLines } from './read-lines.ts';

const INDEPENDENT_KEYS = "each value was read as Jepsen's [key value]";
const SHARED_LINES = 'some events share a line, so "line N" stands for the Nth event';

export interface HistoryCounts {
  /** The operations that are judged for linearizability, and their keys. */
  readonly operations: number;
  readonly keys: number;
  /** How many are not, by reason. */
  readonly leftOut: Readonly<Record<string, number>>;
  /** How many of those are of the kinds that other checks read. */
  readonly others: number;
  /** What to know of how the file was read. */
  readonly notes: readonly string[];
}

export interface PairedHistory {
  readonly history: readonly HistoryEvent[];
  readonly paired: Operations;
  readonly counts: HistoryCounts;
}

/** A file's events, and the line on which each starts. */
interface Events {
  readonly path: string;
  readonly events: readonly HistoryLine[];
  readonly lines: readonly number[];
}

/**
 * Reads a history that anybody may have written. A file that could be meant either way gives two: with one register,
 * and with independent keys. A bad line is an `InputError` with its number.
 */
export async function readHistoryFile(
  path: string,
  workloads: WorkloadSet,
): Promise<[PairedHistory, PairedHistory?]> {
  const file = await readEvents(path);
  const isIndependent = hasIndependentKeys(file.events);
  const asWritten = (): PairedHistory => pair(file, workloads);
  const byKey = (): PairedHistory => pair(file, workloads, keySplitter(file.events));
  if (isIndependent === 'perhaps') return [asWritten(), byKey()];
  return [isIndependent ? byKey() : asWritten()];
}

async function readEvents(path: string): Promise<Events> {
  const events: HistoryLine[] = [];
  const lines: number[] = [];
  let reader: HistoryReader | undefined;
  await readLines(path, (text, line) => {
    reader ??= readerFor(text, (event, firstLine) => {
      events.push(event);
      lines.push(firstLine);
    });
    reader.read(text, line);
  });
  try {
    reader?.end?.();
  } catch (error) {
    throw new InputError(`${path}: ${messageOf(error)}`);
  }
  return { path, events, lines };
}

function pair(
  { path, events, lines }: Events,
  workloads: WorkloadSet,
  splitKey?: (event: HistoryLine) => HistoryLine,
): PairedHistory {
  // Line numbers serve as the clock, so no two events may have the same.
  const sharesLines = lines.some((line, index) => line === lines[index + 1]);
  const paired = new Operations();
  let others = 0;
  const history = events.map((written, index) => {
    const line = lines[index] ?? 0;
    try {
      const event = (splitKey?.(written) ?? written) as HistoryEvent & HistoryLine;
      workloads.operations.get(event.f)?.validate?.(event);
      paired.add(event, sharesLines ? index + 1 : line);
      if (event.type === 'invoke' && !(isKnown(event.f) && isStrongLevel(event.level))) others++;
      return event;
    } catch (error) {
      throw errorAt(path, line, error);
    }
  });
  const { byKey, leftOut } = paired.end();
  const operations = [...byKey.values()].reduce((sum, { length }) => sum + length, 0);
  const notes = present([splitKey && INDEPENDENT_KEYS, sharesLines && SHARED_LINES]);
  const counts = { operations, keys: byKey.size, leftOut: Object.fromEntries(leftOut), others, notes };
  return { history, paired, counts };
}
