/** Applies the rules to what one family's filters accept. */
import type { Analysis } from '../filter/analysis.ts';
import type { Peering } from '../router.ts';
import type { Bdd } from '../symbolic/bdd.ts';
import type { RoutingTable } from '../table.ts';
import { findBreaches } from './rules.ts';
import type { Breaches, PrefixRules } from './rules.ts';
import { findRoutesAtRisk } from './routes-at-risk.ts';
import type { RouteAtRisk } from './routes-at-risk.ts';

export interface Criteria extends PrefixRules {
  readonly table: RoutingTable;
  readonly peering: Peering;
}

export interface Exposure extends Breaches {
  readonly atRisk: readonly RouteAtRisk[];
  /** Each is a number of distinct prefixes. */
  readonly counts: Readonly<
    Record<'accepted' | 'outside' | 'leaks' | 'wrongOrigins' | 'moreSpecifics' | 'contested', bigint>
  >;
}

export function measureExposure({ space }: Analysis, accepted: Bdd, criteria: Criteria): Exposure {
  const breaches = findBreaches(space, accepted, criteria);
  const atRisk = findRoutesAtRisk(space, breaches.unowned, criteria.table, criteria.peering);
  const count = (routes: Bdd): bigint => space.trie.size(space.prefixesOf(routes));
  return {
    ...breaches,
    atRisk,
    counts: {
      accepted: count(accepted),
      outside: count(breaches.outside),
      leaks: count(breaches.leaks),
      wrongOrigins: count(breaches.wrongOrigins),
      moreSpecifics: atRisk.reduce((sum, { moreSpecifics }) => sum + moreSpecifics, 0n),
      contested: BigInt(atRisk.filter(({ isContested }) => isContested).length),
    },
  };
}

export function isWorse(one: Exposure, other: Exposure): boolean {
  return (['leaks', 'wrongOrigins', 'moreSpecifics', 'contested'] as const).some(
    (key) => one.counts[key] > other.counts[key],
  );
}
