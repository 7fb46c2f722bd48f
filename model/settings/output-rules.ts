/** The user's own say in which output is a finding: `output` in `x-conan`. */
import { z } from 'zod';
import { messageOf } from '../errors.ts';
import { ANY_SCALAR, NO_VALUE, orShort } from '../parsing/json-schema.ts';
import { mapping, reject, text } from '../parsing/schemas.ts';

/** Go, Java and Python write the flag so, where JavaScript has no inline form for it. */
const IGNORE_CASE = '(?i)';

export const linePattern = text.transform((typed, context) => {
  const ignoresCase = typed.startsWith(IGNORE_CASE);
  // A YAML block scalar ends in a line break, which no line holds.
  const source = typed.slice(ignoresCase ? IGNORE_CASE.length : 0).replace(/[\r\n]+$/, '');
  if (source === '') return reject(context, 'an empty pattern would match every line');
  try {
    return new RegExp(source, ignoresCase ? 'i' : '');
  } catch (error) {
    const cause = messageOf(error).split(': ').at(-1)?.toLowerCase();
    return reject(context, `"${typed}" is not a regular expression: ${cause}`);
  }
});

const patterns = orShort(
  z.preprocess((input) => [input ?? []].flat(), z.array(linePattern)),
  ANY_SCALAR,
  NO_VALUE,
);

export const outputRulesSchema = mapping({ findings: patterns, ignore: patterns }).partial();

export type OutputRules = z.infer<typeof outputRulesSchema>;

export function isIgnored({ ignore = [] }: OutputRules, line: string): boolean {
  return ignore.some((each) => each.test(line));
}
