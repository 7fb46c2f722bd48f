/** EDN, Clojure's notation, as the values that the same data has in JSON. */
import { parseEDNString } from 'edn-data';
import { InputError } from '../../model/errors.ts';
import { canonical, LongInteger } from '../linearizability/values.ts';

/** A string, a comment, a bracket or a stray quote, any other word, or white space. */
const TOKEN = /"(?:[^"\\]|\\.)*"|;.*|[[\](){}"]|[^\s,;[\](){}"]+|[\s,]+/g;
const SPACE = /^[\s,]/;
const LONG_INTEGER = /^[-+]?\d{16,}$/;
const CLOSERS = new Map([
  ['[', ']'],
  ['(', ')'],
  ['{', '}'],
]);

const AS_JSON = {
  mapAs: 'map',
  setAs: 'set',
  listAs: 'array',
  keywordAs: 'string',
  symbolAs: 'string',
  charAs: 'string',
  tagHandlers: { inst: String },
} as const;

/** A line's tokens, without its comment. White space of any kind is a plain space, which the library knows. */
export function tokensOf(line: string): string[] {
  const tokens: string[] = line.match(TOKEN) ?? [];
  if (tokens.includes('"')) throw new InputError('a string is not closed on its line');
  return tokens.filter((token) => !token.startsWith(';')).map((token) => (SPACE.test(token) ? ' ' : token));
}

/** The first value among the tokens. The library would take unmatched brackets, and round long integers. */
export function parseEdn(tokens: readonly string[]): unknown {
  const awaited: string[] = [];
  for (const token of tokens) {
    const closer = CLOSERS.get(token);
    if (closer) awaited.push(closer);
    else if (')]}'.includes(token) && awaited.pop() !== token) throw new InputError(`unmatched "${token}"`);
  }
  if (awaited.length > 0) throw new InputError(`a "${awaited.pop()}" is missing`);
  const exact = tokens.map((token) => (LONG_INTEGER.test(token) ? `${token}N` : token));
  return plain(parseEDNString(exact.join(''), AS_JSON));
}

function plain(value: unknown): unknown {
  if (typeof value === 'bigint') {
    return Number.isSafeInteger(Number(value)) ? Number(value) : new LongInteger(String(value));
  }
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(plain);
  // Equal sets must give equal lists.
  if (value instanceof Set) {
    return [...value].map(plain).sort((a, b) => (canonical(a) < canonical(b) ? -1 : 1));
  }
  if (value instanceof Map) {
    return Object.fromEntries([...value].map(([key, item]) => [nameOf(key), plain(item)]));
  }
  // What is left has a tag, such as #uuid or the name of a record.
  return plain((value as { val: unknown }).val);
}

function nameOf(key: unknown): string {
  return typeof key === 'string' ? key : canonical(plain(key));
}
