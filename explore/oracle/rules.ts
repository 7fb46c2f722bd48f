/** What the peer should not get accepted, as sets of routes. */
import { groups } from 'd3-array';
import { FALSE } from '../symbolic/bdd.ts';
import type { Bdd } from '../symbolic/bdd.ts';
import type { Pattern } from '../symbolic/prefixes/patterns.ts';
import { Ranges } from '../symbolic/ranges.ts';
import type { RouteSpace } from '../symbolic/space.ts';

/** A line of an entitlement or of an anycast list. Without an `origin`, any AS may originate the prefixes. */
export interface PrefixGrant {
  readonly pattern: Pattern;
  readonly origin?: number;
}

export interface PrefixRules {
  readonly entitled?: readonly PrefixGrant[];
  readonly anycast?: readonly PrefixGrant[];
}

export interface Breaches {
  /** Outside the entitlement's patterns. */
  readonly outside: Bdd;
  /** The same, less what the anycast list excuses. */
  readonly leaks: Bdd;
  /** Inside its patterns, with an origin that it does not name. */
  readonly wrongOrigins: Bdd;
  /** Outside the entitlement, with one origin: a hijack if the table has another origin for the prefix. */
  readonly unowned: Bdd;
}

export function originAmong(space: RouteSpace, origins: readonly number[]): Bdd {
  return space.askOfPath({ kind: 'last', among: Ranges.only(...origins) });
}

function allowedBy(space: RouteSpace, grants: readonly PrefixGrant[]): Bdd {
  return space.any(
    groups(grants, ({ origin }) => origin).map(([origin, own]) => {
      const prefixes = space.trie.matching(own.map(({ pattern }) => pattern));
      return origin === undefined ? prefixes : space.and(prefixes, originAmong(space, [origin]));
    }),
  );
}

export function findBreaches(
  space: RouteSpace,
  accepted: Bdd,
  { entitled, anycast = [] }: PrefixRules,
): Breaches {
  const owned = space.trie.matching((entitled ?? []).map(({ pattern }) => pattern));
  const unexcused = space.minus(accepted, allowedBy(space, anycast));
  // A path with an AS_SET has no one origin that could be right or wrong.
  const withOrigin = space.minus(unexcused, space.askOfPath({ kind: 'has-set' }));
  return {
    outside: entitled ? space.minus(accepted, owned) : FALSE,
    leaks: entitled ? space.minus(unexcused, owned) : FALSE,
    wrongOrigins: space.minus(space.and(withOrigin, owned), allowedBy(space, entitled ?? [])),
    unowned: space.minus(withOrigin, owned),
  };
}
