/** Building blocks for the schemas of files that people write. */
import { z } from 'zod';
import { DURATION_HINT, parseDuration } from './duration.ts';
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
export const text = z.preprocess(asText, z.string());

/** Reports a problem from inside a transform. */
export function reject(context: z.RefinementCtx, message: string, ...path: PropertyKey[]): never {
  context.issues.push({ code: 'custom', message, path, input: context.value });
  return z.NEVER;
}

/** A scalar that `parse` understands; `expected` completes the error for one that it does not. */
export function scalar<Value>(
  expected: string,
  parse: (typed: string) => Value | undefined,
): z.ZodType<Value> {
  return text.transform(
    (typed, context) => parse(typed) ?? reject(context, `expected ${expected}, not "${typed}"`),
  );
}

export function oneOf<Name extends string>(what: string, known: readonly Name[]): z.ZodType<Name> {
  return text.transform(
    (typed, context) => findName(typed, known) ?? reject(context, unknownName(what, typed, known)),
  );
}

export function bigInteger(least: bigint, most: bigint): z.ZodType<bigint> {
  return scalar(`a whole number from ${least} to ${most}`, (typed) => {
    const value = /^\s*[+-]?\d+\s*$/.test(typed) ? BigInt(typed) : undefined;
    return value !== undefined && value >= least && value <= most ? value : undefined;
  });
}

export function integer(least: number, most: number): z.ZodType<number> {
  return bigInteger(BigInt(least), BigInt(most)).transform(Number);
}

export const duration = scalar(DURATION_HINT, parseDuration);

export const portNumber = integer(1, 65_535);

export const flag = oneOf('value', ['true', 'false']).transform((value) => value === 'true');
