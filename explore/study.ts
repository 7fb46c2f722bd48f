/** Predicts what the router accepts in one address family, from its filters alone. */
import { formatPrefix } from '../model/bgp.ts';
import type { Family, Route } from '../model/bgp.ts';
import type { Place } from './config/tokens.ts';
import { analyse } from './filter/analysis.ts';
import type { Analysis } from './filter/analysis.ts';
import { CHECKS, suspicionsOf } from './oracle/suspicions.ts';
import type { Check, Suspicion } from './oracle/suspicions.ts';
import { isWorse, survey } from './oracle/survey.ts';
import type { Standard, Survey } from './oracle/survey.ts';
import type { RouteFinding, Unknown } from './result.ts';
import type { KnownRoas, Router } from './router.ts';
import { likelyRoute, replayable } from './seeds.ts';
import { listPatterns } from './symbolic/list-patterns.ts';
import { formatPattern } from './symbolic/patterns.ts';

const MOST_FINDINGS_A_CHECK = 50;
const MOST_RANGES = 100_000;
const MOST_OBSERVED_ROUTES = 200;

export interface Subject extends Standard {
  readonly router: Router;
  readonly observed: readonly Route[];
  readonly roas?: KnownRoas;
}

/** A finding that a clone has yet to confirm. Each of its `attempts` is a witness to try. */
export interface Claim extends Pick<
  RouteFinding,
  'check' | 'prefixes' | 'ranges' | 'hasMoreRanges' | 'victim'
> {
  readonly attempts: readonly ({ readonly route: Route } & Pick<RouteFinding, 'needs' | 'filter'>)[];
}

export interface Study {
  readonly family: Family;
  readonly counts: Survey['counts'];
  readonly routesAtRisk: number;
  readonly claims: readonly Claim[];
  readonly cutShort: readonly Check[];
  /** The verdict that BIRD should give on each sample. */
  readonly predictions: ReadonlyMap<Route, boolean>;
  readonly unknowns: readonly Unknown[];
}

export function study(subject: Subject, family: Family): Study {
  const { router, peering, entitled, roas } = subject;
  const observed = subject.observed
    .filter(({ prefix }) => prefix.family === family)
    .slice(0, MOST_OBSERVED_ROUTES)
    .map((route) => replayable(peering, route));
  const [seed = likelyRoute(peering, family, entitled), ...alsoObserved] = observed;
  const analysis = analyse(router, peering, seed, roas);
  const { space, undecided } = analysis;
  // A clone has no RPKI cache, so what we claim is what the router does while it has none.
  const accepted = space.withoutAssumptions(analysis.accepted);
  const found = survey(analysis, accepted, subject);

  const unknowns = analysis.obstacles.map(({ place, what }) => unknownAt(place, `${what} is not supported`));
  if (accepted !== analysis.accepted && isWorse(survey(analysis, analysis.accepted, subject), found)) {
    unknowns.push(
      ...space.assumptions.map(({ place, table }) =>
        unknownAt(
          place,
          `what is accepted depends on the contents of ${table}, which the configuration does not give`,
        ),
      ),
    );
  }
  const suspicions = CHECKS.map((check) =>
    take(suspicionsOf(check, analysis, found, subject), MOST_FINDINGS_A_CHECK),
  );
  const samples = [...analysis.samples, ...alsoObserved].map(({ prefix, attributes }) => ({
    prefix,
    attributes,
  }));
  return {
    family,
    counts: found.counts,
    routesAtRisk: found.victims.length,
    claims: suspicions.flatMap(({ items }) => items.map((suspicion) => claimOf(analysis, suspicion))),
    cutShort: CHECKS.filter((_, index) => suspicions[index]?.hasMore),
    predictions: new Map(
      samples
        .filter((route) => !space.has(undecided, route))
        .map((route) => [route, space.has(accepted, route)]),
    ),
    unknowns,
  };
}

export function unknownAt({ file, line }: Place, reason: string): Unknown {
  return { file, line, reason };
}

function claimOf(
  { space, acceptances, arriving }: Analysis,
  { check, routes, victim, witnesses }: Suspicion,
): Claim {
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
