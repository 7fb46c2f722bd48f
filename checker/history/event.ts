import { InputError } from '../../model/errors.ts';
import { unknownName } from '../../model/parsing/names.ts';
import type { HistoryLine } from '../linearizability/operations.ts';
import { LongInteger } from '../linearizability/values.ts';

const TYPES = ['invoke', 'ok', 'fail', 'info'];

/** Throws an `InputError` unless the record is an event. The checks are written out because they run millions of times. */
export function checkEvent(record: Record<string, unknown>): HistoryLine {
  if (record.process instanceof LongInteger) record.process = record.process.digits;
  if (record.key instanceof LongInteger) record.key = record.key.digits;
  if (record.key === null) record.key = undefined;

  const { process, type, f } = record;
  if (!isName(process)) throw wrong('process', process, 'a number or text');
  if (typeof type !== 'string') throw wrong('type', type, 'text');
  if (!TYPES.includes(type)) throw new InputError(unknownName('type', type, TYPES));
  if (typeof f !== 'string') throw wrong('f', f, 'text');
  return record as unknown as HistoryLine;
}

export function isName(value: unknown): value is string | number {
  return typeof value === 'string' || typeof value === 'number';
}

function wrong(field: string, value: unknown, expected: string): InputError {
  return new InputError(`${field}: ${value === undefined ? 'is missing' : `expected ${expected}`}`);
}
