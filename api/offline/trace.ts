import { InputError } from '../../model/errors.ts';
import type { TraceRecord } from '../../model/records/trace.ts';
import { RecordSelector, type TraceFilter } from '../../report/trace/filter.ts';
import { readTrace } from '../../report/trace/read.ts';
import { withDefaults, type CommonOptions } from '../options.ts';

export interface TraceOptions extends TraceFilter, Pick<CommonOptions, 'logger' | 'signal'> {
  /** A run folder, a trace file, or `-` for standard input. */
  readonly source: string;
  /** Waits for more records until the run ends, `untilMs` is passed or the signal aborts. */
  readonly follow?: boolean;
}

/** The records of a trace that meet a filter, one at a time. */
export async function* trace(options: TraceOptions): AsyncGenerator<TraceRecord> {
  const { source, follow = false, sinceMs = 0, untilMs = Infinity } = options;
  const { logger, signal } = withDefaults(options);
  if (sinceMs > untilMs) throw new InputError('--since is later than --until');
  const warn = (warning: string): void => logger.warn(warning);
  const selection = new RecordSelector(options);
  try {
    for await (const record of readTrace(source, { follow, signal, warn })) {
      if (follow && record.ms > untilMs) break;
      if (selection.includes(record)) yield record;
    }
  } catch (error) {
    // Ctrl-C is the ordinary end of following. A summary or an export of half a file must not pass for whole.
    if (!(signal.aborted && follow)) throw error;
  }
  selection.unknownNames().forEach(warn);
}
