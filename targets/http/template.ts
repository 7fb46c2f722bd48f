/** Fills `{key}`, `{value}`, `{expected}` and `{member}` into the parts of a request, each escaped for its place. */
import { mapValues } from '../../model/parsing/yaml-data.ts';

export type Json = string | number | boolean | null | readonly Json[] | { readonly [key: string]: Json };

export type Blank = 'key' | 'value' | 'expected' | 'member';

export type Filling = Readonly<Partial<Record<Blank, string | number>>>;

/** Only a word counts, so that the braces of JSON in a body stay text. */
const PLACEHOLDER = /\{(\w+)(?::([a-z]\w*))?\}/g;
const WHOLE_NUMBER = /^\{(value|expected):number\}$/;

export interface Placeholder {
  readonly written: string;
  readonly name: string;
  readonly form?: string;
}

export function placeholdersIn(text: string): Placeholder[] {
  return [...text.matchAll(PLACEHOLDER)].map(([written, name = '', form]) => ({ written, name, form }));
}

export function fillText(
  template: string,
  filling: Filling,
  escape = (text: string): string => text,
): string {
  return template.replace(PLACEHOLDER, (_, name: Blank, form?: string) => {
    const text = String(filling[name]);
    return escape(form === 'base64' ? Buffer.from(text).toString('base64') : text);
  });
}

/** Text stays text, unless it is all one `{value:number}` or `{expected:number}`. */
export function fillJson(template: Json, filling: Filling): Json {
  if (typeof template === 'string') {
    const text = fillText(template, filling);
    return WHOLE_NUMBER.test(template) ? Number(text) : text;
  }
  if (typeof template !== 'object' || template === null) return template;
  if (isList(template)) return template.map((item) => fillJson(item, filling));
  const filled = Object.entries(mapValues(template, (item) => fillJson(item, filling)));
  return Object.fromEntries(filled.map(([name, item]) => [fillText(name, filling), item]));
}

function isList(json: Json): json is readonly Json[] {
  return Array.isArray(json);
}
