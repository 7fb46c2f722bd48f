/** Entitlements and anycast lists: lines of `PREFIX-PATTERN [ORIGIN-AS]`, or what bgpq4 writes for BIRD. */
import { ADDRESS_BITS } from '../../model/bgp.ts';
import type { PrefixGrant } from '../oracle/rules.ts';
import { andLonger, andShorter, exactly, type Pattern } from '../symbolic/prefixes/patterns.ts';
import { parseLines, quoted, readAs, readBytes, readPrefix } from './lines.ts';

/** `NN = [` or `define AS_CUSTOMER = [`. */
const SET_OPENING = /^(define\s+)?[\w'.:-]+\s*=\s*(\[|$)/;
/** The comma in braces is part of a word, and so is a space before them. */
const WORD = /[^\s,;|[\]{]+(\s*\{[^}]*\}?|\s+[+-](?![^\s,;\]]))?|\{/g;

export function readGrants(path: string, bytes = readBytes(path)): PrefixGrant[] {
  return parseLines(path, bytes, (line) => {
    const grants: { pattern: Pattern; origin?: number }[] = [];
    for (const [word] of line.replace(SET_OPENING, '').matchAll(WORD)) {
      const last = grants.at(-1);
      if (!last || word.includes('/')) grants.push({ pattern: readPattern(word.replace(/\s/g, '')) });
      else if (last.origin === undefined) last.origin = readAs(word);
      else throw new Error(`${quoted(word)} follows the origin: give each origin a line of its own`);
    }
    return grants;
  });
}

function readPattern(word: string): Pattern {
  const [, prefixText = '', suffix = ''] = /^(.*?)([+-]|\{.*)?$/.exec(word) ?? [];
  const prefix = readPrefix(prefixText || word);
  if (suffix === '') return exactly(prefix);
  if (suffix === '+') return andLonger(prefix);
  if (suffix === '-') return andShorter(prefix);
  const [shortest = NaN, longest = NaN] = /^\{(\d+),(\d+)\}$/.exec(suffix)?.slice(1).map(Number) ?? [];
  const bits = ADDRESS_BITS[prefix.family];
  if (shortest <= longest && longest <= bits) return { prefix, shortest, longest };
  throw new Error(`${quoted(suffix)} is not a range of lengths such as {${prefix.length},${bits}}`);
}
