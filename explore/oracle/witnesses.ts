/** Divides the wrongly accepted routes into findings, each with witnesses that a clone has yet to confirm. */
import type { Prefix, Route } from '../../model/bgp.ts';
import { ATTRIBUTES } from '../config/attributes.ts';
import { formatPlace } from '../config/tokens.ts';
import type { Analysis } from '../filter/analysis.ts';
import { isAmong } from '../filter/operators/numbers.ts';
import type { Cases } from '../filter/values/values.ts';
import { FALSE, type Bdd } from '../symbolic/bdd.ts';
import { andLonger, exactly } from '../symbolic/prefixes/patterns.ts';
import { LARGEST_INTEGER, Ranges } from '../symbolic/ranges.ts';
import type { RouteSpace } from '../symbolic/space.ts';
import { originAmong } from './rules.ts';
import type { Criteria, Exposure } from './exposure.ts';
import { originsOf, type RouteAtRisk } from './routes-at-risk.ts';

export const ROUTE_CHECKS = ['leak', 'more-specific', 'origin-override', 'wrong-origin'] as const;

export type RouteCheck = (typeof ROUTE_CHECKS)[number];

/** A filter line gives one finding for each condition on attributes, or only one if it has more than this many. */
const MOST_CONDITIONS = 4;
/** The longest prefixes that most of the Internet carries, and so the likeliest hijacks. */
const USUAL_LENGTH = { ipv4: 24, ipv6: 48 };
const SHORT_PATHS = [1n, 2n, 3n, 4n, 6n, LARGEST_INTEGER].map((longest) => Ranges.between(1n, longest));

export interface SuspectRoutes {
  readonly check: RouteCheck;
  readonly routes: Bdd;
  readonly victim?: Pick<RouteAtRisk, 'prefix' | 'origins'>;
  /** To be tried in turn. */
  readonly witnesses: readonly Route[];
}

/** Lazily, and the widest hijacks first, because a filter that accepts everything puts every route of the table at risk. */
export function* suspectRoutesOf(
  check: RouteCheck,
  analysis: Analysis,
  exposure: Exposure,
  criteria: Criteria,
): Generator<SuspectRoutes> {
  const { space } = analysis;
  if (check === 'leak' || check === 'wrong-origin') {
    const breach = check === 'leak' ? exposure.leaks : exposure.wrongOrigins;
    for (const routes of byLineAndCondition(analysis, breach)) {
      const witness = space.find(routes);
      const entry = witness && check === 'leak' ? criteria.table.covering(witness.prefix) : undefined;
      const victim = entry && { prefix: entry.prefix, origins: originsOf(entry, criteria.peering) };
      if (witness) yield { check, routes, victim, witnesses: [witness] };
    }
    return;
  }
  const widestFirst = exposure.atRisk.toSorted((one, other) =>
    Number(other.moreSpecifics - one.moreSpecifics),
  );
  for (const victim of widestFirst) {
    if (check === 'more-specific' ? victim.moreSpecifics === 0n : !victim.isContested) continue;
    const { prefix, inner, origins } = victim;
    const itself = space.trie.matching([exactly(prefix)]);
    const taken = space.or(itself, space.trie.matching(inner.map(andLonger)));
    const region =
      check === 'origin-override' ? itself : space.minus(space.trie.matching([andLonger(prefix)]), taken);
    const routes = space.minus(space.and(region, exposure.unowned), originAmong(space, origins));
    const near = { ...space.ordinary, prefix: { ...prefix, length: USUAL_LENGTH[space.family] } };
    const witnesses =
      check === 'origin-override' ? strongestRoutes(analysis, routes, prefix) : [space.find(routes, near)];
    yield { check, routes, victim, witnesses: witnesses.filter((witness) => witness !== undefined) };
  }
}

function* byLineAndCondition({ space, acceptances }: Analysis, breach: Bdd): Generator<Bdd> {
  if (breach === FALSE) return;
  const byLine = new Map<string, Bdd>();
  for (const { place, routes } of acceptances) {
    const line = formatPlace(place);
    byLine.set(line, space.or(byLine.get(line) ?? FALSE, space.and(routes, breach)));
  }
  for (const routes of byLine.values()) {
    const needs = space.trie.leaves(routes);
    if (needs.length > MOST_CONDITIONS) yield routes;
    else {
      for (const need of needs) yield space.trie.leafMapper((leaf) => (leaf === need ? leaf : FALSE))(routes);
    }
  }
}

/** Those with the best chance in route selection: the highest local preference, and then the shortest path. */
function strongestRoutes(
  { space, acceptances }: Analysis,
  routes: Bdd,
  prefix: Prefix,
): (Route | undefined)[] {
  const tiers = acceptances
    .filter((acceptance) => space.trie.leafAt(acceptance.routes, prefix) !== FALSE)
    .flatMap(({ routes: accepted, state }) =>
      preferenceTiers(space, state.store.get(ATTRIBUTES.bgp_local_pref) ?? []).map(({ rank, when }) => ({
        rank,
        routes: space.all([routes, accepted, when]),
      })),
    )
    .sort((one, other) => other.rank - one.rank);
  const best = tiers.find((tier) => space.find(tier.routes))?.routes ?? routes;
  const withLength = (among: Ranges): Route | undefined =>
    space.find(best, space.ordinary, space.askOfPath({ kind: 'len', among }));
  // BIRD takes an empty path too. It beats any other, but is the less likely mistake.
  return [
    SHORT_PATHS.reduce<Route | undefined>((found, lengths) => found ?? withLength(lengths), undefined),
    withLength(Ranges.only(0)),
  ];
}

function preferenceTiers(space: RouteSpace, preference: Cases): { rank: number; when: Bdd }[] {
  return preference.flatMap(({ when, value }) => {
    if (value.kind === 'fixed') return [{ rank: Number(value.value), when }];
    const isHigh =
      value.kind === 'varying' ? isAmong(space, value, Ranges.between(1_000_000n, LARGEST_INTEGER)) : FALSE;
    return [
      { rank: 1_000_000, when: space.and(when, isHigh) },
      { rank: 0, when },
    ];
  });
}
