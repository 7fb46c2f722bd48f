/** Entitlements and anycast lists, and the sets of routes that they allow. */
import { groups } from 'd3-array';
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

export function originAmong(space: RouteSpace, origins: readonly number[]): Bdd {
  return space.askOfPath({ kind: 'last', among: Ranges.only(...origins) });
}

export function allowedBy(space: RouteSpace, grants: readonly PrefixGrant[]): Bdd {
  return space.any(
    groups(grants, ({ origin }) => origin).map(([origin, own]) => {
      const prefixes = space.trie.matching(own.map(({ pattern }) => pattern));
      return origin === undefined ? prefixes : space.and(prefixes, originAmong(space, [origin]));
    }),
  );
}
