/** Arithmetic and comparison. A varying number can be shifted, and compared with a fixed one. */
import { FALSE, TRUE, type Bdd } from '../../symbolic/bdd.ts';
import { COMMUNITIES } from '../../symbolic/attributes/communities.ts';
import { IPV4_BASE } from '../../symbolic/attributes/numbers.ts';
import { PATHS, viewKey } from '../../symbolic/attributes/paths.ts';
import { INTEGERS, Ranges } from '../../symbolic/ranges.ts';
import type { RouteSpace } from '../../symbolic/space.ts';
import { combine } from '../values/cases.ts';
import { always, bool, ERROR, fixed, isNumber, opaque, sourceKey } from '../values/values.ts';
import type { Cases, Fixed, OperatorSite, Value, Varying } from '../values/values.ts';

const WRAP = 1n << 32n;
const BEYOND_ALL = 1n << 128n;

export type Arithmetic = '+' | '-' | '*' | '/';
export type Relation = '=' | '<' | '<=';

const wrap = (value: bigint): bigint => BigInt.asUintN(32, value);

/** The routes for which the number is one of `values`. */
export function isAmong(space: RouteSpace, number: Fixed | Varying, values: Ranges): Bdd {
  if (number.kind === 'fixed') return values.has(number.value) ? TRUE : FALSE;
  const { source, offset, type } = number;
  const shifted = values.intersect(INTEGERS).shift(-offset);
  const among = type === 'int' ? Ranges.union([shifted, shifted.shift(WRAP)]).intersect(INTEGERS) : values;
  if (among.isEmpty) return FALSE;
  switch (source.of) {
    case 'prefix-length':
      return space.trie.withLength(among);
    case 'prefix-address':
      return space.trie.withAddress(among.shift(space.family === 'ipv4' ? -IPV4_BASE : 0n), source.kept);
    case 'path':
      return space.ask(PATHS, { view: source.view, test: { kind: source.part, among } });
    case 'communities':
      return space.ask(COMMUNITIES, { among: source.among, counts: among });
    case 'attribute':
      return space.ask(source.theory, among);
  }
}

/** A prefix's length has so few values that each can be a case, which lets any operator work on it. */
export function spelledOut({ space }: OperatorSite, value: Value): Cases {
  if (value.kind !== 'varying' || value.source.of !== 'prefix-length') return always(value);
  return Array.from({ length: space.trie.bits + 1 }, (_, length) => ({
    when: space.trie.withLength(Ranges.only(length)),
    value: fixed('int', wrap(BigInt(length) + value.offset)),
  }));
}

function byLength(
  site: OperatorSite,
  operands: Value[],
  what: string,
  retry: (one: Value, other: Value) => Value | Cases,
): Value | Cases {
  const spelled = operands.map((operand) => spelledOut(site, operand));
  if (spelled.every(({ length }) => length === 1)) return opaque(site, what);
  return combine(site, spelled, ([one = ERROR, other = ERROR]) => retry(one, other));
}

export function calculate(
  site: OperatorSite,
  operator: Arithmetic,
  left: Value,
  right: Value,
): Value | Cases {
  if (!isNumber(left, 'int') || !isNumber(right, 'int')) return ERROR;
  if (right.kind === 'fixed') {
    if (operator === '/' && right.value === 0n) return ERROR;
    if (left.kind === 'fixed') return fixed('int', wrap(calculateFixed(operator, left.value, right.value)));
    if (operator === '+' || operator === '-') {
      return { ...left, offset: wrap(calculateFixed(operator, left.offset, right.value)) };
    }
  } else if (operator === '+') {
    if (left.kind === 'fixed') return calculate(site, operator, right, left);
    const sum = sumOfCounts(left, right);
    if (sum) return sum;
  }
  return byLength(site, [left, right], `\`${operator}\` on a number that the peer chooses`, (one, other) =>
    calculate(site, operator, one, other),
  );
}

function calculateFixed(operator: Arithmetic, left: bigint, right: bigint): bigint {
  if (operator === '/') return left / right;
  return { '+': left + right, '-': left - right, '*': left * right }[operator];
}

function sumOfCounts(left: Varying, right: Varying): Varying | undefined {
  if (left.source.of !== 'communities' || right.source.of !== 'communities') return undefined;
  if (!left.source.among.intersect(right.source.among).isEmpty) return undefined;
  const among = Ranges.union([left.source.among, right.source.among]);
  return { ...left, source: { of: 'communities', among }, offset: wrap(left.offset + right.offset) };
}

/** Both numbers have the same type. */
export function relate(
  site: OperatorSite,
  relation: Relation,
  left: Fixed | Varying,
  right: Fixed | Varying,
): Value | Cases {
  const { space } = site;
  const gap = relation === '<' ? 1n : 0n;
  if (right.kind === 'fixed') {
    return bool(isAmong(space, left, Ranges.between(relation === '=' ? right.value : 0n, right.value - gap)));
  }
  if (left.kind === 'fixed') {
    return bool(
      isAmong(space, right, Ranges.between(left.value + gap, relation === '=' ? left.value : BEYOND_ALL)),
    );
  }
  const [one, other] = [left.source, right.source];
  if (left.offset === right.offset && sourceKey(one) === sourceKey(other)) return bool(gap ? FALSE : TRUE);
  if (relation === '=' && left.offset === right.offset && one.of === 'path' && other.of === 'path') {
    if (one.part !== 'len' && other.part !== 'len' && viewKey(one.view) === viewKey(other.view)) {
      return bool(space.ask(PATHS, { view: one.view, test: { kind: 'same', ends: [one.part, other.part] } }));
    }
  }
  return byLength(
    site,
    [left, right],
    'a comparison of two numbers that the peer chooses',
    (first, second) => (isNumber(first) && isNumber(second) ? relate(site, relation, first, second) : ERROR),
  );
}
