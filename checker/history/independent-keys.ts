/** Jepsen's independent keys: a line has no `key`, and its value is `[key value]`. */
import { InputError } from '../../model/errors.ts';
import { isKnown, type HistoryLine, type Key } from '../linearizability/operations.ts';
import { canonical } from '../linearizability/values.ts';
import { isName } from './event.ts';

/** Only Jepsen invokes a read with `[key nil]`. Without that sign, pairs may as well be one register's values. */
export function hasIndependentKeys(events: readonly HistoryLine[]): boolean | 'perhaps' {
  if (events.some(({ f, key }) => isKnown(f) && key !== undefined)) return false;
  const namesKey = ({ type, f, value }: HistoryLine): boolean =>
    type === 'invoke' && f === 'read' && isPair(value) && value[1] === null;
  if (events.some(namesKey)) return true;
  const carriers = events.filter(carriesValue);
  return carriers.length > 0 && carriers.every(isKeyed) && 'perhaps';
}

/** Gives a function that rewrites each event of the history, and throws an `InputError` for one that needs a key. */
export function keySplitter(events: readonly HistoryLine[]): (event: HistoryLine) => HistoryLine {
  const answers = answersOfReads(events);
  return (event) => {
    if (carriesValue(event) && !isKeyed(event)) {
      const shape = event.f === 'cas' ? '[key [expected new]]' : '[key value]';
      throw new InputError(`value: expected ${shape}, since reads are invoked with [key nil]`);
    }
    if (!isKnown(event.f)) return event;
    // An operation that did not succeed may hold anything, such as :timed-out.
    if (event.type !== 'invoke' && !carriesValue(event)) return { ...event, value: undefined };
    if (isPair(event.value)) return { ...event, key: keyOf(event.value), value: event.value[1] };
    const answer = answers.get(event);
    return isPair(answer) ? { ...event, key: keyOf(answer) } : event;
  };
}

/** By invocation. A read that is invoked with no key has that of its answer. */
function answersOfReads(events: readonly HistoryLine[]): Map<HistoryLine, unknown> {
  const open = new Map<HistoryLine['process'], HistoryLine>();
  const answers = new Map<HistoryLine, unknown>();
  for (const event of events.filter(({ f }) => f === 'read')) {
    const invocation = open.get(event.process);
    if (event.type === 'invoke') open.set(event.process, event);
    else if (event.type === 'ok' && invocation) answers.set(invocation, event.value);
  }
  return answers;
}

function carriesValue({ f, type }: HistoryLine): boolean {
  return isKnown(f) && type === (f === 'read' ? 'ok' : 'invoke');
}

function isKeyed({ f, value }: HistoryLine): boolean {
  return isPair(value) && (f !== 'cas' || isPair(value[1]));
}

function isPair(value: unknown): value is readonly [unknown, unknown] {
  return Array.isArray(value) && value.length === 2;
}

function keyOf([key]: readonly [unknown, unknown]): Key {
  return isName(key) ? key : canonical(key);
}
