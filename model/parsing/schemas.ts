/** Building blocks for the schemas of files that people write. */
import { split } from 'shlex';
import { z } from 'zod';
import { messageOf } from '../errors.ts';
import { DURATION_HINT, DURATION_PATTERN, parseDuration } from './duration.ts';
import { ANY_SCALAR, orShort, spelt, type JsonSchema } from './json-schema.ts';
import { findName, unknownName } from './names.ts';

/** A mapping whose unknown keys are errors that suggest the nearest name. */
export function mapping<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === 'unrecognized_keys'
        ? unknownName('key', issue.keys[0] ?? '', Object.keys(shape))
        : undefined,
  });
}

function asText(value: unknown): unknown {
  // A float this large has already lost digits, and must not pass for a whole number.
  if (typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER) return value.toExponential();
  return ['bigint', 'number', 'boolean'].includes(typeof value) ? String(value) : value;
}

/** Any scalar as text, so that `3` and `"3"` read alike. */
export const text = spelt(z.preprocess(asText, z.string()), () => ANY_SCALAR);

/** Reports a problem from inside a transform. */
export function reject(context: z.RefinementCtx, message: string, ...path: PropertyKey[]): never {
  context.issues.push({ code: 'custom', message, path, input: context.value });
  return z.NEVER;
}

/** A scalar that `parse` understands; `expected` completes the error for one that it does not. `form` is for editors. */
export function scalar<Value>(
  expected: string,
  parse: (typed: string) => Value | undefined,
  form: JsonSchema = ANY_SCALAR,
): z.ZodType<Value> {
  const schema = text.transform(
    (typed, context) => parse(typed) ?? reject(context, `expected ${expected}, not "${typed}"`),
  );
  return spelt(schema, () => ({ description: `Takes ${expected}`, ...form }));
}

export function oneOf<Name extends string>(what: string, known: readonly Name[]): z.ZodType<Name> {
  const schema = text.transform(
    (typed, context) => findName(typed, known) ?? reject(context, unknownName(what, typed, known)),
  );
  return spelt(schema, () => ({ enum: [...known] }));
}

const WHOLE_NUMBER = /^\s*[+-]?\d+\s*$/;

export function bigInteger(least: bigint, most: bigint): z.ZodType<bigint> {
  const parse = (typed: string): bigint | undefined => {
    const value = WHOLE_NUMBER.test(typed) ? BigInt(typed) : undefined;
    return value !== undefined && value >= least && value <= most ? value : undefined;
  };
  return scalar(`a whole number from ${least} to ${most}`, parse, {
    anyOf: [
      { type: 'integer', minimum: Number(least), maximum: Number(most) },
      { type: 'string', pattern: WHOLE_NUMBER.source },
    ],
  });
}

export function integer(least: number, most: number): z.ZodType<number> {
  return bigInteger(BigInt(least), BigInt(most)).transform(Number);
}

export const duration = scalar(DURATION_HINT, parseDuration, {
  anyOf: [{ type: 'string', pattern: DURATION_PATTERN }, { const: 0 }],
});

export const portNumber = integer(1, 65_535);

export const flag = orShort(
  oneOf('value', ['true', 'false']).transform((value) => value === 'true'),
  { type: 'boolean' },
);

/** As with a healthcheck, text is for the service's shell and a list is run as it is. */
export const program = orShort(
  z.preprocess((input) => (typeof input === 'string' ? ['sh', '-c', input] : input), z.array(text).min(1)),
  { type: 'string' },
);

/** As with a service's `command`, text is split into words and no shell reads it. */
export const commandLine = orShort(
  z.preprocess((input, context) => {
    try {
      return typeof input === 'string' ? split(input) : input;
    } catch (error) {
      return reject(context, messageOf(error));
    }
  }, z.array(text).min(1)),
  { type: 'string' },
);
