/** Says in words why a few operations cannot be ordered. */
import { endOf, type Conflict } from './minimise.ts';
import type { Key, Operation } from './operations.ts';
import { observes, type Shape } from './solver/problem.ts';
import { canonical, same } from './values.ts';

const MOST_OPERATIONS = 12;
const LONGEST_VALUE = 60;

export type Anomaly = 'stale-read' | 'unwritten-read' | 'double-cas' | 'wrong-cas' | 'no-order';

export interface Explanation {
  readonly key: Key;
  readonly anomaly: Anomaly;
  readonly summary: string;
  /** Those that conflict, and the updates that gave what they found, in the order of their starts. */
  readonly operations: readonly Operation[];
  /** False if these are only the last of more operations, or some of them may be needless. */
  readonly isMinimal: boolean;
}

export function explain(key: Key, all: readonly Operation[], shape: Shape, conflict: Conflict): Explanation {
  const shown = conflict.operations.slice(-MOST_OPERATIONS);
  const isMinimal = conflict.isMinimal && shown.length === conflict.operations.length;
  const observers = shown.filter(observes);
  const sources = observers.map((observer) => sourceOf(observer, all));
  const last = observers.at(-1);
  const lines = shown.map(({ line }) => line).sort((a, b) => a - b);
  const which = isMinimal ? `on lines ${lines.join(', ')}` : `up to line ${lines.at(-1) ?? 0}`;
  const diagnosis = last && isMinimal ? diagnose(last, shown, shape, sources.at(-1)) : undefined;
  const [anomaly, sentence] = diagnosis ?? [
    'no-order',
    `no order of the operations ${which} gives their results`,
  ];
  const operations = [...new Set([...sources, ...shown])]
    .filter((operation) => operation !== undefined)
    .sort((a, b) => a.line - b.line);
  return { key, anomaly, summary: `${nameOfKey(key)}: ${sentence}`, operations, isMinimal };
}

export function nameOfKey(key: Key): string {
  return key === undefined ? 'the register' : `key ${show(key)}`;
}

/** The last update that could have given the value that was found, or else the first that came too late. */
function sourceOf(observer: Operation, all: readonly Operation[]): Operation | undefined {
  const sources = all.filter((other) => other !== observer && gives(other, foundBy(observer)));
  sources.sort((a, b) => a.line - b.line);
  return sources.findLast(({ line }) => line < endOf(observer)) ?? sources[0];
}

function diagnose(
  last: Operation,
  conflict: readonly Operation[],
  shape: Shape,
  source: Operation | undefined,
): [Anomaly, string] | undefined {
  const found = foundBy(last);
  const others = conflict.filter((other) => other !== last);
  if (last.outcome === 'mismatch') {
    return [
      'wrong-cas',
      `the ${nameOf(last)}${placeOf(last)} was refused, although the key must have held ${show(found)}`,
    ];
  }
  const rival = others.find(
    ({ f, outcome, expected }) => f === 'cas' && outcome === 'ok' && same(expected, found),
  );
  if (last.f === 'cas' && rival) {
    return [
      'double-cas',
      `${mention(rival)} and ${mention(last)} both succeeded, but only one can have found ${show(found)}`,
    ];
  }

  const subject =
    last.f === 'read' ? `the read${placeOf(last)} returned ${show(found)}` : `${mention(last)} succeeded`;
  const named = (anomaly: Anomaly): Anomaly => (last.f === 'read' ? anomaly : 'wrong-cas');
  if (others.length === 0 && shape !== 'register') {
    return [
      'no-order',
      `${subject}, but no order of the updates that may have taken effect by then gives that`,
    ];
  }
  if (others.length === 0) {
    const cause =
      source && source.line > endOf(last)
        ? `before ${mention(source)} began`
        : 'but no update that may have taken effect by then gives that value';
    return [named('unwritten-read'), `${subject}, ${cause}`];
  }

  const newer = others.findLast((other) => endOf(other) < last.line && supersedes(other, found, shape));
  const wasHeld = found === null || shape !== 'register' || (source && newer && source.line < endOf(newer));
  if (!newer || !wasHeld) return undefined;
  const sentence = `${subject}, although ${mention(newer)} had ended before it began`;
  return [named('stale-read'), last.f === 'read' ? `stale read: ${sentence}` : sentence];
}

/** Whether the operation shows that the key had moved on from `old`. */
function supersedes({ f, outcome, value, expected }: Operation, old: unknown, shape: Shape): boolean {
  if (outcome === 'mismatch') return same(expected, old);
  if (shape === 'register' || old === null) return !same(value, old);
  const holds = (whole: unknown, part: unknown): boolean =>
    Array.isArray(whole) ? whole.some((item) => same(item, part)) : String(whole).includes(String(part));
  if (f === 'append') return !holds(old, value);
  const opening = (whole: unknown): string => canonical(whole).slice(0, -1);
  return f === 'read'
    ? !same(value, old) && opening(value).startsWith(opening(old))
    : !opening(old).startsWith(opening(value));
}

function foundBy({ f, value, expected }: Operation): unknown {
  return f === 'read' ? value : expected;
}

function gives({ f, outcome, value }: Operation, wanted: unknown): boolean {
  return (f === 'write' || f === 'cas') && outcome !== 'mismatch' && same(value, wanted);
}

/** Such as `cas from 1 to 2`. */
export function nameOf({ f, value, expected }: Operation): string {
  return f === 'cas' ? `cas from ${show(expected)} to ${show(value)}` : `${f} of ${show(value)}`;
}

function mention(operation: Operation): string {
  return `the ${operation.outcome === 'mismatch' ? 'failed ' : ''}${nameOf(operation)}${placeOf(operation)}`;
}

function placeOf({ node, line }: Operation): string {
  return `${typeof node === 'string' ? ` on ${node}` : ''} (line ${line})`;
}

function show(value: unknown): string {
  const text = canonical(value);
  return text.length > LONGEST_VALUE
    ? `${text.slice(0, LONGEST_VALUE / 3)}...${text.slice(-LONGEST_VALUE / 2)}`
    : text;
}
