/** Applies the rules to what one family's filters accept. */
import type { Peering } from '../router.ts';
import { FALSE, type Bdd } from '../symbolic/bdd.ts';
import type { RouteSpace } from '../symbolic/space.ts';
import type { RoutingTable } from '../table.ts';
import { allowedBy, type PrefixRules } from './rules.ts';
import { findRoutesAtRisk, type RouteAtRisk } from './routes-at-risk.ts';

export interface Criteria extends PrefixRules {
  readonly table: RoutingTable;
  readonly peering: Peering;
}

export interface Exposure {
  /** Outside the entitlement's patterns, and not excused by the anycast list. */
  readonly leaks: Bdd;
  /** Inside its patterns, with an origin that it does not name. */
  readonly wrongOrigins: Bdd;
  /** Outside the entitlement, with one origin: a hijack if the table has another origin for the prefix. */
  readonly unowned: Bdd;
  readonly atRisk: readonly RouteAtRisk[];
  /** Each is a number of distinct prefixes. `outside` is `leaks` with what the anycast list excuses. */
  readonly counts: Readonly<
    Record<'accepted' | 'outside' | 'leaks' | 'wrongOrigins' | 'moreSpecifics' | 'contested', bigint>
  >;
}

export function measureExposure(space: RouteSpace, accepted: Bdd, criteria: Criteria): Exposure {
  const { entitled, anycast = [], table, peering } = criteria;
  const owned = space.trie.matching((entitled ?? []).map(({ pattern }) => pattern));
  const unexcused = space.minus(accepted, allowedBy(space, anycast));
  // A path with an AS_SET has no one origin that could be right or wrong.
  const withOrigin = space.minus(unexcused, space.askOfPath({ kind: 'has-set' }));
  const leaks = entitled ? space.minus(unexcused, owned) : FALSE;
  const wrongOrigins = space.minus(space.and(withOrigin, owned), allowedBy(space, entitled ?? []));
  const unowned = space.minus(withOrigin, owned);
  const atRisk = findRoutesAtRisk(space, unowned, table, peering);
  const count = (routes: Bdd): bigint => space.trie.size(space.prefixesOf(routes));
  return {
    leaks,
    wrongOrigins,
    unowned,
    atRisk,
    counts: {
      accepted: count(accepted),
      outside: entitled ? count(space.minus(accepted, owned)) : 0n,
      leaks: count(leaks),
      wrongOrigins: count(wrongOrigins),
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
