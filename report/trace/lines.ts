/** A trace as text for the terminal: one line a record. */
import { printable } from '../printable.ts';
import { seconds } from '../../model/words.ts';
import type { Folded } from './fold.ts';
import { describeContent, endsOf, travels } from './words.ts';

/** These mark the records that are not messages, so that they are easy to see and to grep. */
const MARKS = { state: '*', fault: '!', fold: '...' } as const;

/** A line break in a name or a field must not pass for another record. */
export function oneLine(text: string): string {
  return printable(text).replaceAll('\n', '\\n');
}

export function lineOf(record: Folded): string {
  const lead = travels(record) ? `${endsOf(record).join(' -> ')} ` : MARKS[record.kind];
  return oneLine(`${seconds(record.ms, 3).padStart(10)}  ${lead} ${describeContent(record)}`);
}
