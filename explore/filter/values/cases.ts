/** Merges and combines the cases of values, so that their number stays small. */
import { FALSE, TRUE, type Bdd } from '../../symbolic/bdd.ts';
import type { RouteSpace } from '../../symbolic/space.ts';
import { always, bool, keyOf, opaque, type Cases, type OperatorSite, type Value } from './values.ts';

const MOST_CASES = 2048;

function restrict(space: RouteSpace, cases: Cases, condition: Bdd): Cases {
  return cases.map(({ when, value }) => ({ when: space.and(when, condition), value }));
}

/** Drops the cases that no route has, and makes one of those that can be merged. */
export function gather(site: OperatorSite, cases: Cases): Cases {
  const { space } = site;
  const byKey = new Map<unknown, Cases[number]>();
  for (const { when, value } of cases) {
    if (when === FALSE) continue;
    const key = keyOf(value);
    const earlier = byKey.get(key);
    byKey.set(
      key,
      earlier
        ? { when: space.or(earlier.when, when), value: merge(space, when, value, earlier.value) }
        : { when, value },
    );
  }
  if (byKey.size > MOST_CASES) {
    return always(opaque(site, `a value with more than ${MOST_CASES} alternatives`));
  }
  return [...byKey.values()].map((each) => (byKey.size === 1 ? { when: TRUE, value: each.value } : each));
}

export function choose(site: OperatorSite, condition: Bdd, whenTrue: Cases, whenFalse: Cases): Cases {
  if (whenTrue === whenFalse) return whenTrue;
  const { space } = site;
  const [one, other] = [whenTrue, whenFalse].map((cases) =>
    cases.length === 1 ? cases[0]?.value : undefined,
  );
  if (one && other && keyOf(one) === keyOf(other)) return always(merge(space, condition, one, other));
  return gather(site, [
    ...restrict(space, whenFalse, space.not(condition)),
    ...restrict(space, whenTrue, condition),
  ]);
}

/** Applies an operator to each combination of its operands' cases. */
export function combine(
  site: OperatorSite,
  operands: readonly Cases[],
  apply: (values: Value[]) => Value | Cases,
): Cases {
  const { space } = site;
  const expand = (values: Value[], condition: Bdd): Cases => {
    const next = operands[values.length];
    if (condition === FALSE) return [];
    if (next) {
      return next.flatMap(({ when, value }) => expand([...values, value], space.and(condition, when)));
    }
    const result = values.find(({ kind }) => kind === 'opaque') ?? apply(values);
    return restrict(space, 'kind' in result ? always(result) : result, condition);
  };
  return gather(site, expand([], TRUE));
}

function merge(space: RouteSpace, condition: Bdd, whenTrue: Value, whenFalse: Value): Value {
  if (whenTrue.kind === 'bool' && whenFalse.kind === 'bool') {
    return bool(space.choose(condition, whenTrue.when, whenFalse.when));
  }
  if (whenTrue.kind === 'list' && whenFalse.kind === 'list') {
    return { kind: 'list', list: whenTrue.list.orElse(condition, whenFalse.list) };
  }
  return whenTrue;
}
