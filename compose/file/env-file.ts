/** Compose's dialect of `.env` files. Libraries for that format lose the quoting, which decides what is interpolated. */
import { InputError, messageOf } from '../../model/errors.ts';
import { interpolate, namesIn, type Variables } from './interpolate.ts';

const BLANK = /[ \t]*(?:#.*)?(?:\n|$)/y;
const ASSIGNMENT =
  /[ \t]*(?:export[ \t]+)?(?<name>[\w.-]+)[ \t]*(?:[=:][ \t]*(?:'(?<single>[^']*)'|"(?<double>(?:\\[^]|[^"\\])*)"|(?<bare>(?!["']).*?)))?(?:[ \t]+#.*|[ \t]*)(?:\n|$)/y;

const ESCAPES: Readonly<Record<string, string>> = {
  n: '\n',
  r: '\r',
  t: '\t',
  '"': '"',
  '\\': '\\',
  $: '$$',
};

export interface Assignment {
  readonly name: string;
  /** As it is written, with the end of its line. */
  readonly text: string;
  /** The variables that its value is made from. */
  readonly needs: readonly string[];
}

/** Skips the lines that are not assignments. */
export function assignmentsIn(text: string): Assignment[] {
  return [...text.matchAll(new RegExp(`^${ASSIGNMENT.source}`, 'gm'))].map((match) => {
    const { name = '', single, double, bare } = match.groups ?? {};
    const needs = single === undefined ? namesIn(double ?? bare ?? `$${name}`) : [];
    return { name, text: match[0], needs };
  });
}

export function parseEnvFile(fileName: string, text: string, outer: Variables): Record<string, string> {
  const values = new Map<string, string>();
  const variables: Variables = (name) => outer(name) ?? values.get(name);
  for (let offset = 0; offset < text.length;) {
    BLANK.lastIndex = ASSIGNMENT.lastIndex = offset;
    const match = BLANK.exec(text) ?? ASSIGNMENT.exec(text);
    try {
      if (!match) throw new Error('expected NAME=value, with any quote closed');
      const { name, single, double, bare } = match.groups ?? {};
      const template =
        double?.replace(/\\(.)/g, (escape, letter: string) => ESCAPES[letter] ?? escape) ?? bare;
      const value = single ?? (template === undefined ? outer(name ?? '') : interpolate(template, variables));
      if (name !== undefined && value !== undefined) values.set(name, value);
      offset += match[0].length;
    } catch (error) {
      throw new InputError(`${fileName}:${text.slice(0, offset).split('\n').length}: ${messageOf(error)}`);
    }
  }
  return Object.fromEntries(values);
}
