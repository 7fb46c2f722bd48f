/** What state-change points may be called, and the `points` of `x-conan`. */
import { z } from 'zod';
import { ANY_SCALAR, orShort } from '../parsing/json-schema.ts';
import { linePattern } from './output-rules.ts';
import { mapping, reject, scalar } from '../parsing/schemas.ts';

/** The weight of a point that nobody gave one. */
export const DEFAULT_WEIGHT = 1;

const MOST_WEIGHT = 1_000_000;

const LONGEST_NAME_BYTES = 100;

export const NAME_RULE = `a point's name is 1 to ${LONGEST_NAME_BYTES} bytes of UTF-8, with no control characters or outer spaces`;

/** U+FFFD is what bytes that are not UTF-8 turn into. */
export function isPointName(name: string): boolean {
  return (
    name !== '' &&
    name === name.trim() &&
    Buffer.byteLength(name) <= LONGEST_NAME_BYTES &&
    !/[\p{Cc}\uFFFD]/u.test(name)
  );
}

/** Counts are kept in plain objects, all of which have `constructor`, `__proto__` and the like already. */
export function isInheritedKey(name: string): boolean {
  return name in Object.prototype;
}

/** What a client's point is called when its own name is taken. */
export function asClientPoint(name: string): string {
  return `client/${name}`;
}

const weight = scalar(`a number from 0 to ${MOST_WEIGHT}`, (typed) => {
  const value = typed.trim() === '' ? NaN : Number(typed);
  return value >= 0 && value <= MOST_WEIGHT ? value : undefined;
});

const declaration = orShort(
  z.preprocess(
    (input) => (typeof input === 'object' ? input : { weight: input }),
    mapping({ weight, log: linePattern }).partial(),
  ),
  ANY_SCALAR,
);

/** The names are checked first, because a record would drop `__proto__` in silence. */
export const pointsSchema = z.preprocess(
  (input, context) => {
    for (const name of Object.keys(input ?? {})) {
      if (!isPointName(name)) reject(context, NAME_RULE, name);
      if (isInheritedKey(name)) reject(context, `is reserved; a client's is "${asClientPoint(name)}"`, name);
    }
    return input;
  },
  z.record(z.string(), declaration),
);
