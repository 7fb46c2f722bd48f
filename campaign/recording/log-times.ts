import type { HistoryEvent } from '../../model/records/history.ts';
import type { TraceRecord } from '../../model/records/trace.ts';
import type { RunFolder } from '../store/run-folder.ts';

export const LOG_TIMES_FILE = 'logs/times.jsonl';
export const LOG_TIMES_VERSION = 1;

/**
 * Notes when each line of output came. Output arrives outside, and the trace's clock runs in the agent, perhaps on
 * another machine. So lines get the time `at` on our own clock, and `zeroAt` says when the trace's clock read zero.
 */
export class LogTimes {
  #zeroAt = Infinity;

  constructor(
    private readonly folder: Pick<RunFolder, 'appendJson'>,
    private readonly now: () => number = () => performance.now(),
  ) {
    folder.appendJson(LOG_TIMES_FILE, [{ version: LOG_TIMES_VERSION }]);
  }

  onLine(instance: string): void {
    this.folder.appendJson(LOG_TIMES_FILE, [{ log: instance, at: rounded(this.now()) }]);
  }

  /** No record arrives before it was made, so the one that came fastest gives the best estimate. */
  onRecords(trace: readonly TraceRecord[], history: readonly HistoryEvent[]): void {
    const [newest, newestEvent] = [trace.at(-1), history.at(-1)];
    const deliveredMs = newest?.kind === 'message' ? newest.deliveredMs : undefined;
    const latestMs = Math.max(deliveredMs ?? newest?.ms ?? -Infinity, newestEvent?.ms ?? -Infinity);
    const zeroAt = rounded(this.now() - latestMs);
    if (zeroAt >= this.#zeroAt) return;
    this.#zeroAt = zeroAt;
    this.folder.appendJson(LOG_TIMES_FILE, [{ zeroAt }]);
  }
}

/** Rounds a time in milliseconds as the trace does. */
export function rounded(ms: number): number {
  return Math.round(ms * 1000) / 1000;
}
