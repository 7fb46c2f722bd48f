import { parseAddress, prefixOf, type Address, type Prefix } from '../../model/bgp.ts';
import { ENUMS } from '../filter/values/enums.ts';
import { fixed, truth, type Value } from '../filter/values/values.ts';
import { numberOfAddress } from '../symbolic/attributes/numbers.ts';
import { andLonger, andShorter, exactly, type Pattern } from '../symbolic/prefixes/patterns.ts';
import { NotUnderstood, type TokenCursor } from './cursor.ts';
import type { Expression, ExtendedKind, MaskPart, SetItem, Interval } from './syntax.ts';
import type { Place } from './tokens.ts';

/** From the loosest to the tightest. In BIRD `&&` binds no tighter than `||`. */
const LEVELS = [
  ['&&', '||'],
  ['=', '!=', '<', '<=', '>', '>=', '~', '!~'],
  ['+', '-'],
  ['*', '/'],
];
const BUILT_IN = ['defined', 'add', 'delete', 'filter', 'prepend', 'format'];
/** By the number of dashes on each side of `empty`. */
const EMPTY_LISTS = ['', 'clist', 'eclist', 'lclist'];

export function literal(place: Place, value: Value): Expression {
  return { place, kind: 'literal', value };
}

function operation(place: Place, operator: string, ...operands: readonly Expression[]): Expression {
  return { place, kind: 'operation', operator, operands };
}

export function parseExpression(cursor: TokenCursor, level = 0): Expression {
  const operators = LEVELS[level];
  if (!operators) return parseUnary(cursor);
  let left = parseExpression(cursor, level + 1);
  while (cursor.sees(...operators)) {
    const place = cursor.next();
    const right = parseExpression(cursor, level + 1);
    const { text } = place;
    left =
      text === '&&' || text === '||'
        ? { place, kind: text, left, right }
        : operation(place, text, left, right);
  }
  return left;
}

export function parseOperands(cursor: TokenCursor, closer: string): Expression[] {
  return cursor.list(closer, () => parseExpression(cursor));
}

function parseUnary(cursor: TokenCursor): Expression {
  if (cursor.sees('!')) return operation(cursor.next(), '!', parseUnary(cursor));
  let subject = parsePrimary(cursor);
  while (cursor.take('.')) subject = parseMember(cursor, subject);
  return subject;
}

/** What follows the dot in `bgp_path.len` or `net.ip.mask(8)`. */
export function parseMember(cursor: TokenCursor, subject: Expression): Expression {
  const place = cursor.peek();
  const name = cursor.name();
  return operation(place, name, subject, ...(cursor.take('(') ? parseOperands(cursor, ')') : []));
}

export function parsePrimary(cursor: TokenCursor): Expression {
  const place = cursor.peek();
  if (seesPrefix(cursor)) return literal(place, { kind: 'prefix', prefix: parsePrefix(cursor) });
  if (place.kind === 'address') return literal(place, fixed('ip', numberOfAddress(parseIp(cursor))));
  if (place.kind === 'word') return parseNamed(cursor);
  if (cursor.sees('+', '-')) return parseEmpty(cursor);
  const { kind, text } = cursor.next();
  if (kind === 'number') return literal(place, fixed('int', BigInt(text)));
  if (kind === 'text') return literal(place, { kind: 'string', text: text.slice(1, -1) });
  if (kind === 'distinguisher') return { place, kind: 'unsupported', what: 'a route distinguisher' };
  if (text === '(') return parseParentheses(cursor, place);
  if (text === '[') return parseSet(cursor, place);
  if (text === '[=') return parseMask(cursor, place);
  throw new NotUnderstood(place);
}

function parseIp(cursor: TokenCursor): Address {
  const token = cursor.next();
  const address = parseAddress(token.text);
  if (!address) throw new NotUnderstood(token);
  return address;
}

function seesPrefix(cursor: TokenCursor): boolean {
  return cursor.peek().kind === 'address' && cursor.peek(1).text === '/';
}

export function parsePrefix(cursor: TokenCursor): Prefix {
  const address = parseIp(cursor);
  cursor.expect('/');
  return prefixOf(address, cursor.number());
}

function parseNamed(cursor: TokenCursor): Expression {
  const place = cursor.peek();
  const meaning = cursor.meaningOf(place);
  const name = cursor.name();
  if (meaning?.kind === 'routine') {
    cursor.expect('(');
    return { place, kind: 'call', routine: meaning.routine, operands: parseOperands(cursor, ')') };
  }
  if (meaning) return { place, ...meaning };
  if (name === 'true' || name === 'false') return literal(place, truth(name === 'true'));
  if (BUILT_IN.includes(name) && cursor.take('(')) {
    return operation(place, name, ...parseOperands(cursor, ')'));
  }
  if (name === 'roa_check' && cursor.take('(')) {
    const table = cursor.name();
    cursor.take(',');
    return { place, kind: 'roa-check', table, operands: parseOperands(cursor, ')') };
  }
  const member = ENUMS.get(name);
  return member ? literal(place, member) : { place, kind: 'unsupported', what: `\`${name}\`` };
}

function parseEmpty(cursor: TokenCursor): Expression {
  const place = cursor.peek();
  if (cursor.take('+', 'empty', '+')) return { place, kind: 'empty', type: 'bgppath' };
  let dashes = 0;
  while (cursor.take('-')) dashes++;
  const type = EMPTY_LISTS[dashes];
  if (!type || !cursor.take('empty', ...'-'.repeat(dashes))) throw new NotUnderstood(place);
  return { place, kind: 'empty', type };
}

function parseExtendedKind(cursor: TokenCursor): ExtendedKind | undefined {
  if (cursor.take('rt', ',')) return 2n;
  if (cursor.take('ro', ',')) return 3n;
  if (cursor.take('generic', ',')) return 'generic';
  if (!cursor.take('unknown')) return undefined;
  const kind = BigInt(cursor.number());
  cursor.expect(',');
  return kind;
}

function parseParentheses(cursor: TokenCursor, place: Place): Expression {
  const extended = parseExtendedKind(cursor);
  const operands = parseOperands(cursor, ')');
  return extended === undefined ? tupleOf(place, operands) : { place, kind: 'extended', extended, operands };
}

function tupleOf(place: Place, operands: readonly Expression[]): Expression {
  const [only] = operands;
  if (only && operands.length === 1) return only;
  return operation(place, operands.length === 2 ? '(,)' : '(,,)', ...operands);
}

function parseSet(cursor: TokenCursor, place: Place): Expression {
  if (seesPrefix(cursor)) {
    return literal(place, { kind: 'prefix set', patterns: cursor.list(']', () => parsePattern(cursor)) });
  }
  return { place, kind: 'set', items: cursor.list(']', () => parseSetItem(cursor)) };
}

function parsePattern(cursor: TokenCursor): Pattern {
  const prefix = parsePrefix(cursor);
  if (cursor.take('+')) return andLonger(prefix);
  if (cursor.take('-')) return andShorter(prefix);
  if (!cursor.take('{')) return exactly(prefix);
  const [shortest = 0, longest = 0] = cursor.list('}', () => cursor.number());
  return { prefix, shortest, longest };
}

function parseSpan(cursor: TokenCursor, parseEnd: (cursor: TokenCursor) => Expression): Interval {
  const from = parseEnd(cursor);
  return { from, to: cursor.take('..') ? parseEnd(cursor) : from };
}

export function parseSetItem(cursor: TokenCursor): SetItem {
  const place = cursor.peek();
  if (!cursor.take('(')) return { kind: 'span', ...parseSpan(cursor, parsePrimary) };
  const extended = parseExtendedKind(cursor);
  const parts = cursor.list(')', () => (cursor.take('*') ? '*' : parseSpan(cursor, parseExpression)));
  if (parts.length > 1 && !cursor.sees('..')) return { kind: 'tuple', extended, parts };
  const from = tupleOf(
    place,
    parts.flatMap((part) => (part === '*' ? [] : [part.from])),
  );
  return { kind: 'span', from, to: cursor.take('..') ? parsePrimary(cursor) : from };
}

function parseMask(cursor: TokenCursor, place: Place): Expression {
  const parts: MaskPart[] = [];
  while (!cursor.take('=]')) {
    const sign = (['*', '?', '+'] as const).find((each) => cursor.take(each));
    if (sign) parts.push(sign);
    else if (cursor.peek().kind !== 'number') parts.push(parsePrimary(cursor));
    else parts.push({ place, kind: 'set', items: [parseSetItem(cursor)] });
  }
  return { place, kind: 'mask', parts };
}
