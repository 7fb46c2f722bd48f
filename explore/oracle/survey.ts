/** Applies the rules to what one family's filters accept. */
import type { Analysis } from '../filter/analysis.ts';
import type { Peering } from '../router.ts';
import type { Bdd } from '../symbolic/bdd.ts';
import type { RoutingTable } from '../table.ts';
import { findBreaches } from './rules.ts';
import type { Breaches, Rules } from './rules.ts';
import { findVictims } from './victims.ts';
import type { Victim } from './victims.ts';

export interface Standard extends Rules {
  readonly table: RoutingTable;
  readonly peering: Peering;
}

export interface Survey extends Breaches {
  readonly victims: readonly Victim[];
  /** Each is a number of distinct prefixes. */
  readonly counts: Readonly<
    Record<'accepted' | 'outside' | 'leaks' | 'wrongOrigins' | 'moreSpecifics' | 'contested', bigint>
  >;
}

export function survey({ space }: Analysis, accepted: Bdd, standard: Standard): Survey {
  const breaches = findBreaches(space, accepted, standard);
  const victims = findVictims(space, breaches.contenders, standard.table, standard.peering);
  const count = (routes: Bdd): bigint => space.trie.size(space.prefixesOf(routes));
  return {
    ...breaches,
    victims,
    counts: {
      accepted: count(accepted),
      outside: count(breaches.outside),
      leaks: count(breaches.leaks),
      wrongOrigins: count(breaches.wrongOrigins),
      moreSpecifics: victims.reduce((sum, { moreSpecifics }) => sum + moreSpecifics, 0n),
      contested: BigInt(victims.filter(({ isContested }) => isContested).length),
    },
  };
}

export function isWorse(one: Survey, other: Survey): boolean {
  return (['leaks', 'wrongOrigins', 'moreSpecifics', 'contested'] as const).some(
    (key) => one.counts[key] > other.counts[key],
  );
}
