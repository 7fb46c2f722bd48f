/** Reads one line of a history that anybody may have written. */
import { InputError } from '../../model/errors.ts';
import { unknownName } from '../../model/parsing/names.ts';
import type { HistoryLine } from './operations.ts';
import { LongInteger } from './values.ts';

const TYPES = ['invoke', 'ok', 'fail', 'info'];

const MAYBE_LONG_INTEGER = /[\s:,[-]\d{16}/;
const STRING_OR_NUMBER = /"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*/g;
const DIGITS_KEY = '\0digits';

/** Throws a `SyntaxError` or an `InputError`. The checks are written out because they run millions of times. */
export function parseHistoryLine(text: string): HistoryLine {
  const record: unknown = JSON.parse(text);
  if (typeof record !== 'object' || record === null || Array.isArray(record)) {
    throw new InputError(
      'expected one event a line, such as {"process":1,"type":"invoke","f":"read","key":"k"}',
    );
  }
  const event = record as Record<string, unknown>;
  if (MAYBE_LONG_INTEGER.test(text)) keepLongIntegers(event, text);

  const { process, type, f, key } = event;
  if (!isName(process)) throw wrong('process', process, 'a number or text');
  if (typeof type !== 'string') throw wrong('type', type, 'text');
  if (!TYPES.includes(type)) throw new InputError(unknownName('type', type, TYPES));
  if (typeof f !== 'string') throw wrong('f', f, 'text');
  if (key === null) event.key = undefined;
  return record as HistoryLine;
}

function isName(value: unknown): boolean {
  return typeof value === 'string' || typeof value === 'number';
}

function wrong(field: string, value: unknown, expected: string): InputError {
  return new InputError(`${field}: ${value === undefined ? 'is missing' : `expected ${expected}`}`);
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
  event.value = exact.value;
  for (const name of ['key', 'process']) {
    if (exact[name] instanceof LongInteger) event[name] = exact[name].digits;
  }
}
