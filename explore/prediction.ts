/** Predicts what the router accepts in one address family, from its filters alone. */
import { formatPrefix, type Family, type Route } from '../model/bgp.ts';
import type { Place } from './config/tokens.ts';
import { analyse, type Analysis } from './filter/analysis.ts';
import { ROUTE_CHECKS, suspectRoutesOf, type RouteCheck, type SuspectRoutes } from './oracle/witnesses.ts';
import { isWorse, measureExposure, type Criteria, type Exposure } from './oracle/exposure.ts';
import type { RouteFinding, Unknown } from './result.ts';
import type { KnownRoas, Router } from './router.ts';
import { likelyRoute, replayable } from './seeds.ts';
import { listPatterns } from './symbolic/prefixes/list-patterns.ts';
import { formatPattern } from './symbolic/prefixes/patterns.ts';

const MOST_FINDINGS_A_CHECK = 50;
const MOST_RANGES = 100_000;
const MOST_OBSERVED_ROUTES = 200;

export interface PredictionInput extends Criteria {
  readonly router: Router;
  readonly observed: readonly Route[];
  readonly roas?: KnownRoas;
}

/** A finding that a clone has yet to confirm. Each of its `attempts` is a witness to try. */
export interface UnconfirmedFinding extends Pick<
  RouteFinding,
  'check' | 'prefixes' | 'ranges' | 'hasMoreRanges' | 'victim'
> {
  readonly attempts: readonly ({ readonly route: Route } & Pick<RouteFinding, 'needs' | 'filter'>)[];
}

export interface Prediction {
  readonly family: Family;
  readonly counts: Exposure['counts'];
  readonly routesAtRisk: number;
  readonly unconfirmed: readonly UnconfirmedFinding[];
  readonly cutShort: readonly RouteCheck[];
  /** The verdict that BIRD should give on each sample. */
  readonly expectedVerdicts: ReadonlyMap<Route, boolean>;
  readonly unknowns: readonly Unknown[];
}

export function predict(input: PredictionInput, family: Family): Prediction {
  const { router, peering, entitled, roas } = input;
  const observed = input.observed
    .filter(({ prefix }) => prefix.family === family)
    .slice(0, MOST_OBSERVED_ROUTES)
    .map((route) => replayable(peering, route));
  const [seed = likelyRoute(peering, family, entitled), ...alsoObserved] = observed;
  const analysis = analyse(router, peering, seed, roas);
  const { space, undecided } = analysis;
  // A clone has no RPKI cache, so what we report is what the router does while it has none.
  const accepted = space.withoutAssumptions(analysis.accepted);
  const exposure = measureExposure(space, accepted, input);

  const unknowns = analysis.obstacles.map(({ place, what }) => unknownAt(place, `${what} is not supported`));
  if (accepted !== analysis.accepted && isWorse(measureExposure(space, analysis.accepted, input), exposure)) {
    for (const { place, table } of space.assumptions) {
      const reason = `what is accepted depends on the contents of ${table}, which the configuration does not give`;
      unknowns.push(unknownAt(place, reason));
    }
  }
  const suspects = ROUTE_CHECKS.map((check) =>
    take(suspectRoutesOf(check, analysis, exposure, input), MOST_FINDINGS_A_CHECK),
  );
  // A real route makes no assumptions about ROA tables.
  const samples = [...analysis.samples, ...alsoObserved]
    .map(({ prefix, attributes }) => ({ prefix, attributes }))
    .filter((route) => !space.has(undecided, route));
  return {
    family,
    counts: exposure.counts,
    routesAtRisk: exposure.atRisk.length,
    unconfirmed: suspects.flatMap(({ items }) => items.map((suspect) => unconfirmedOf(analysis, suspect))),
    cutShort: ROUTE_CHECKS.filter((_, index) => suspects[index]?.hasMore),
    expectedVerdicts: new Map(samples.map((route) => [route, space.has(accepted, route)])),
    unknowns,
  };
}

export function unknownAt({ file, line }: Place, reason: string): Unknown {
  return { file, line, reason };
}

function unconfirmedOf(
  { space, acceptances, arriving }: Analysis,
  { check, routes, victim, witnesses }: SuspectRoutes,
): UnconfirmedFinding {
  const prefixes = space.prefixesOf(routes);
  const { items, hasMore } = take(listPatterns(space.trie, prefixes), MOST_RANGES);
  return {
    check,
    prefixes: String(space.trie.size(prefixes)),
    ranges: items.map(formatPattern),
    hasMoreRanges: hasMore || undefined,
    victim: victim && { prefix: formatPrefix(victim.prefix), as: victim.origins },
    attempts: witnesses.flatMap((route) => {
      const acceptance = acceptances.find((each) => space.has(each.routes, route));
      if (!acceptance) return [];
      const { file, line } = acceptance.place;
      return [{ route, needs: space.explain(acceptance.routes, route, arriving), filter: { file, line } }];
    }),
  };
}

function take<Item>(source: Iterable<Item>, most: number): { items: Item[]; hasMore: boolean } {
  const items: Item[] = [];
  for (const item of source) {
    if (items.length === most) return { items, hasMore: true };
    items.push(item);
  }
  return { items, hasMore: false };
}
