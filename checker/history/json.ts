/** Reads a line of a history in JSON, which anybody may have written. */
import { InputError } from '../../model/errors.ts';
import type { HistoryLine } from '../linearizability/operations.ts';
import { LongInteger } from '../linearizability/values.ts';
import { checkEvent } from './event.ts';

const MAYBE_LONG_INTEGER = /[\s:,[-]\d{16}/;
const STRING_OR_NUMBER = /"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*/g;
const DIGITS_KEY = '\0digits';

/** Throws a `SyntaxError` or an `InputError`. */
export function parseJsonEvent(text: string): HistoryLine {
  const record: unknown = JSON.parse(text);
  if (typeof record !== 'object' || record === null || Array.isArray(record)) {
    throw new InputError(
      'expected one event a line, such as {"process":1,"type":"invoke","f":"read","key":"k"}',
    );
  }
  const event = record as Record<string, unknown>;
  if (MAYBE_LONG_INTEGER.test(text)) keepLongIntegers(event, text);
  return checkEvent(event);
}

/** `JSON.parse` rounds integers beyond 2^53, which would make different values equal. */
function keepLongIntegers(event: Record<string, unknown>, text: string): void {
  const marked = text.replace(STRING_OR_NUMBER, (token) =>
    /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token))
      ? JSON.stringify({ [DIGITS_KEY]: token })
      : token,
  );
  const exact = JSON.parse(marked, (_key, item: Record<string, string> | null) => {
    const digits = item?.[DIGITS_KEY];
    return digits === undefined ? item : new LongInteger(digits);
  }) as Record<string, unknown>;
  for (const name of ['process', 'key', 'value']) event[name] = exact[name];
}
