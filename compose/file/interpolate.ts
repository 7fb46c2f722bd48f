import { messageOf } from '../../model/errors.ts';
import { mapValues } from '../../model/parsing/yaml-data.ts';
import type { Path, YamlFile } from '../../model/parsing/yaml-file.ts';
import { isMapping } from './merge.ts';

export type Variables = (name: string) => string | undefined;

/** Interpolates all the text in the value that a file has at `path`. */
export function fillIn(value: unknown, file: YamlFile, path: Path, variables: Variables): unknown {
  if (Array.isArray(value)) {
    return value.map((item, index) => fillIn(item, file, [...path, index], variables));
  }
  if (isMapping(value)) return mapValues(value, (item, key) => fillIn(item, file, [...path, key], variables));
  try {
    return typeof value === 'string' ? interpolate(value, variables) : value;
  } catch (error) {
    throw file.error(path, messageOf(error));
  }
}

/** Fills in `$NAME` and `${NAME}`, with Compose's `:-`, `-`, `:+`, `+`, `:?` and `?` forms. `$$` is a dollar sign. */
export function interpolate(text: string, variables: Variables): string {
  let result = '';
  let rest = text;
  for (let dollar = rest.indexOf('$'); dollar >= 0; dollar = rest.indexOf('$')) {
    result += rest.slice(0, dollar);
    rest = rest.slice(dollar + 1);
    const name = /^[A-Za-z_]\w*/.exec(rest)?.[0];
    if (name !== undefined) {
      result += variables(name) ?? '';
      rest = rest.slice(name.length);
    } else if (rest.startsWith('{')) {
      const end = closingBrace(rest);
      result += expand(rest.slice(1, end), variables);
      rest = rest.slice(end + 1);
    } else {
      result += '$';
      if (rest.startsWith('$')) rest = rest.slice(1);
    }
  }
  return result + rest;
}

/** Every variable that the text names, even in a default that is not needed. */
export function namesIn(text: string): string[] {
  return [...text.matchAll(/\$\$|\$\{?([A-Za-z_]\w*)/g)].flatMap(([, name]) => name ?? []);
}

function closingBrace(text: string): number {
  let depth = 0;
  for (const { 0: brace, index } of text.matchAll(/[{}]/g)) {
    depth += brace === '{' ? 1 : -1;
    if (depth === 0) return index;
  }
  throw new Error(`"$${text}" has no closing brace`);
}

function expand(expression: string, variables: Variables): string {
  const [, name, colon, operator, operand = ''] =
    /^([A-Za-z_]\w*)(?:(:?)([-+?])(.*))?$/s.exec(expression) ?? [];
  if (name === undefined) throw new Error(`"\${${expression}}" is no variable; write $$ for a dollar sign`);
  const value = variables(name);
  const isSet = value !== undefined && !(colon === ':' && value === '');
  if (operator === '+') return isSet ? interpolate(operand, variables) : '';
  if (operator === '-' && !isSet) return interpolate(operand, variables);
  if (operator === '?' && !isSet) {
    throw new Error(`the variable ${name} must be set: ${interpolate(operand, variables)}`);
  }
  return value ?? '';
}
