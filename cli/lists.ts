/** Flags that take a list. */
import { InvalidArgumentError } from 'commander';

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
