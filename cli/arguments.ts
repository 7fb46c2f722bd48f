/** Flag values are read by the same schemas as the files, and get the same errors. */
import { InvalidArgumentError, Option } from 'commander';
import type { z } from 'zod';
import { duration, integer, oneOf } from '../model/parsing/schemas.ts';
import { MAX_SEED } from '../model/random.ts';

export function parserOf<Value>(schema: z.ZodType<Value>): (typed: string) => Value {
  return (typed) => {
    const result = schema.safeParse(typed);
    if (result.success) return result.data;
    throw new InvalidArgumentError(result.error.issues[0]?.message ?? '');
  };
}

export const asCount = parserOf(integer(1, 1_000_000_000));
export const asSeed = parserOf(integer(0, MAX_SEED));

/** A flag that takes a time. Its value gets the name of the library's option: `--time-limit` is `timeLimitMs`. */
export class TimeOption extends Option {
  constructor(flags: string, description: string) {
    super(flags, description);
    this.argParser(parserOf(duration));
  }

  override attributeName(): string {
    return `${super.attributeName()}Ms`;
  }
}

export function asOneOf<Name extends string>(what: string, known: readonly Name[]): (typed: string) => Name {
  return parserOf(oneOf(what, known));
}

export function asListOf<Name extends string>(
  what: string,
  known: readonly Name[],
): (typed: string) => Name[] {
  return (typed) => typed.split(',').map((item) => asOneOf(what, known)(item.trim()));
}

export function asRepeated(typed: string, earlier: readonly string[] = []): string[] {
  return [...earlier, typed];
}

export function asNames(typed: string): string[] {
  const names = typed.split(',').map((name) => name.trim());
  if (names.includes('')) throw new InvalidArgumentError('expected names with commas between them');
  return names;
}

/** Lets a flag be repeated, in place of commas. */
export function accumulating<Item>(
  parse: (typed: string) => Item[],
): (typed: string, earlier: unknown) => Item[] {
  return (typed, earlier) => [...(Array.isArray(earlier) ? (earlier as Item[]) : []), ...parse(typed)];
}
