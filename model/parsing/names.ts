import { closest, distance } from 'fastest-levenshtein';
import { InputError } from '../errors.ts';

const MOST_NAMES_LISTED = 16;

/** Finds a name as people type it: an exact match first, then in any letter case. */
export function findName<Name extends string>(typed: string, known: readonly Name[]): Name | undefined {
  return (
    known.find((name) => name === typed) ??
    known.find((name) => name.toLowerCase() === typed.trim().toLowerCase())
  );
}

/** Orders names as people do: n2 before n10. */
export function byName(a: string, b: string): number {
  return a.localeCompare(b, 'en', { numeric: true });
}

/** Says that a name is unknown, and suggests the nearest one. */
export function unknownName(what: string, typed: string, known: readonly string[]): string {
  const problem = `unknown ${what} "${typed}"`;
  if (known.length === 0) return problem;
  // Two swapped letters count as two edits, and are the likelier slip.
  const lettersOf = (name: string): string => [...name.toLowerCase()].sort().join('');
  const nearest =
    known.find((name) => lettersOf(name) === lettersOf(typed)) ?? closest(typed.toLowerCase(), known);
  const isNear = distance(typed.toLowerCase(), nearest.toLowerCase()) <= Math.max(2, typed.length / 2);
  if (isNear || known.length > MOST_NAMES_LISTED) return `${problem}; did you mean "${nearest}"?`;
  return `${problem}; expected one of ${known.join(', ')}`;
}

/** The item of that name, in any letter case. */
export function named<Item extends { readonly name: string }>(
  what: string,
  typed: string,
  items: readonly Item[],
): Item {
  const item = items.find(({ name }) => name.toLowerCase() === typed.toLowerCase());
  if (item) return item;
  const known = items.map(({ name }) => name);
  throw new InputError(unknownName(what, typed, known));
}
