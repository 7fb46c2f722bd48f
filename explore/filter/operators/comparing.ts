/** `=`, `<`, `<=` and `~`. */
import { ADDRESS_BITS, covers, formatPrefix, type Prefix } from '../../../model/bgp.ts';
import { FALSE, TRUE, type Bdd } from '../../symbolic/bdd.ts';
import { IPV4_ADDRESSES, numberOfAddress } from '../../symbolic/attributes/numbers.ts';
import { PATHS } from '../../symbolic/attributes/paths.ts';
import { andLonger, andShorter, exactly, type Pattern } from '../../symbolic/prefixes/patterns.ts';
import { Ranges } from '../../symbolic/ranges.ts';
import type { RouteSpace } from '../../symbolic/space.ts';
import { isAmong, relate, type Relation } from './numbers.ts';
import { bool, ERROR, isNumber, opaque, truth } from '../values/values.ts';
import type { Cases, OperatorSite, Value } from '../values/values.ts';

export function compare(site: OperatorSite, relation: Relation, left: Value, right: Value): Value | Cases {
  const { space } = site;
  // To BIRD, void is less than everything else.
  if (left.kind === 'void') return truth(right.kind === 'void' ? relation !== '<' : relation !== '=');
  if (right.kind === 'void') return truth(false);
  if (isNumber(left) && isNumber(right, left.type)) return relate(site, relation, left, right);
  const areAlike = !isNumber(left) && left.kind === right.kind;
  if (!areAlike && !(left.kind.endsWith('set') && right.kind.endsWith('set'))) {
    return relation === '=' ? truth(false) : ERROR;
  }
  if (relation !== '=') return opaque(site, `\`${relation}\` on values of the type ${left.kind}`);
  if (left.kind === 'bool' && right.kind === 'bool') {
    return bool(space.choose(left.when, right.when, space.not(right.when)));
  }
  if (left.kind === 'string' && right.kind === 'string') return truth(left.text === right.text);
  if (left.kind === 'prefix' && right.kind === 'prefix') {
    const [one, other] = [left.prefix, right.prefix].filter((prefix) => prefix !== undefined);
    if (one && other) return truth(formatPrefix(one) === formatPrefix(other));
    return bool(one ? space.trie.matching([exactly(one)]) : TRUE);
  }
  return opaque(site, `\`=\` on values of the type ${left.kind}`);
}

export function match(site: OperatorSite, left: Value, right: Value): Value {
  const { space } = site;
  switch (right.kind) {
    case 'set':
      return matchSet(site, left, right);
    case 'prefix set':
      return left.kind === 'prefix' ? bool(matchPatterns(space, left.prefix, right.patterns)) : ERROR;
    case 'prefix':
      return matchPrefix(site, left, right.prefix);
    case 'string':
      return left.kind === 'string' ? truth(matchesWildcards(left.text, right.text)) : ERROR;
    case 'bgpmask':
      if (left.kind !== 'bgppath') return ERROR;
      return bool(space.ask(PATHS, { view: left.view, test: { kind: 'mask', items: right.items } }));
    case 'bgppath':
      if (!isNumber(left, 'int')) return ERROR;
      if (left.kind === 'varying') {
        return opaque(site, 'a search of the path for a number that the peer chooses');
      }
      return matchSet(site, right, { kind: 'set', type: 'int', members: Ranges.only(left.value) });
    case 'list':
      if (isNumber(left, 'ip')) return opaque(site, 'an address as a community');
      if (left.kind !== 'fixed' || left.type !== right.list.kind) return ERROR;
      return bool(right.list.hasAny(Ranges.only(left.value)));
    default:
      return ERROR;
  }
}

function matchSet(
  site: OperatorSite,
  left: Value,
  { type, members }: Extract<Value, { kind: 'set' }>,
): Value {
  const { space } = site;
  if (type === undefined) return truth(false);
  if (isNumber(left, type)) return bool(isAmong(space, left, members));
  if (left.kind === 'list' && left.list.kind === type) return bool(left.list.hasAny(members));
  if (left.kind === 'bgppath' && type === 'int') {
    return bool(space.ask(PATHS, { view: left.view, test: { kind: 'contains', among: members } }));
  }
  const isLoose = left.kind === 'bgppath' || (left.kind === 'list' && type === 'ip');
  return isLoose ? opaque(site, `\`~\` with a set of the type ${type}`) : ERROR;
}

function matchPrefix(site: OperatorSite, left: Value, outer: Prefix | undefined): Value {
  const { space } = site;
  if (left.kind === 'prefix') {
    if (outer) return bool(matchPatterns(space, left.prefix, [andLonger(outer)]));
    return bool(left.prefix ? space.trie.matching([andShorter(left.prefix)]) : TRUE);
  }
  if (!isNumber(left, 'ip')) return ERROR;
  if (!outer) return opaque(site, "a search of the route's own prefix for an address");
  const first = numberOfAddress(outer);
  const block = Ranges.between(first, first + (1n << BigInt(ADDRESS_BITS[outer.family] - outer.length)) - 1n);
  return bool(isAmong(space, left, outer.family === 'ipv4' ? block : block.minus(IPV4_ADDRESSES)));
}

function matchPatterns(space: RouteSpace, subject: Prefix | undefined, patterns: readonly Pattern[]): Bdd {
  if (!subject) return space.trie.matching(patterns);
  const agrees = ({ prefix, shortest, longest }: Pattern): boolean =>
    shortest <= subject.length &&
    subject.length <= longest &&
    (covers(prefix, subject) || covers(subject, prefix));
  return patterns.some(agrees) ? TRUE : FALSE;
}

/** `?` is any character, `*` is any run of them, and a backslash makes the next one plain. */
function matchesWildcards(text: string, pattern: string): boolean {
  const source = pattern.replace(/\\?[^]/g, (piece) => {
    if (piece === '?' || piece === '*') return piece === '?' ? '[^]' : '[^]*';
    const code = piece.charCodeAt(piece.length - 1);
    return `\\u${code.toString(16).padStart(4, '0')}`;
  });
  return new RegExp(`^${source}$`).test(text);
}
