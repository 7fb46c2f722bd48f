/** The table's routes that the peer could hijack. The table stays out of the diagrams, where it would fill gigabytes. */
import { originOf, type Prefix } from '../../model/bgp.ts';
import { getOrInsert } from '../../model/maps.ts';
import type { Peering } from '../router.ts';
import { FALSE, TRUE, type Bdd } from '../symbolic/bdd.ts';
import type { RouteSpace } from '../symbolic/space.ts';
import type { TableEntry, RoutingTable } from '../table.ts';
import { originAmong } from './rules.ts';

/** A condition that allows this many origins is taken to allow one other than the table's. */
const MANY_ORIGINS = 8;

export interface RouteAtRisk {
  readonly prefix: Prefix;
  readonly origins: readonly number[];
  /** The table's prefixes directly inside it, which are judged separately. */
  readonly inner: readonly Prefix[];
  /** How many longer prefixes under it are accepted with another origin. */
  readonly moreSpecifics: bigint;
  /** Whether the prefix itself is accepted with another origin. */
  readonly isContested: boolean;
}

/** A route with an empty path is the router's own, and an aggregate may belong to any AS of its last segment. */
export function originsOf({ routes }: TableEntry, { localAs }: Peering): number[] {
  const origins = routes.flatMap(
    ({ attributes: { path } }) => originOf(path) ?? path.at(-1)?.numbers ?? localAs,
  );
  return [...new Set(origins)];
}

/** The table is trusted, so what the peer originates or already carries is not the peer's to hijack. */
function belongsToPeer({ routes }: TableEntry, { name, localAs, remoteAs }: Peering): boolean {
  return routes.some(
    ({ from, attributes: { path } }) =>
      from === name ||
      (localAs !== remoteAs && (originOf(path) === remoteAs || path[0]?.numbers[0] === remoteAs)),
  );
}

export function findRoutesAtRisk(
  space: RouteSpace,
  unowned: Bdd,
  table: RoutingTable,
  peering: Peering,
): RouteAtRisk[] {
  const { trie } = space;
  if (unowned === FALSE || table.entries(space.family).length === 0) return [];
  const withOtherOrigin = otherOriginFinder(space, unowned);
  const atRisk: RouteAtRisk[] = [];
  for (const entry of table.nested(space.family)) {
    const { prefix, inner } = entry;
    const subtree = trie.below(unowned, prefix);
    if (subtree === FALSE || belongsToPeer(entry, peering)) continue;
    const origins = originsOf(entry, peering);
    const foreign = withOtherOrigin(origins);
    const isContested = trie.open(foreign(subtree), prefix.length).here !== FALSE;
    const moreSpecifics = inner.reduce(
      (rest, other) => rest - trie.size(foreign(trie.below(unowned, other)), other.length),
      trie.size(foreign(subtree), prefix.length) - BigInt(isContested),
    );
    if (isContested || moreSpecifics > 0n) {
      atRisk.push({ prefix, origins, inner, moreSpecifics, isContested });
    }
  }
  return atRisk;
}

/**
 * Given origins, returns a function that narrows a set of routes to the prefixes that can have another origin. A table
 * has tens of thousands of origins, but only the few that the filter names matter, so the rest share one function.
 */
function otherOriginFinder(
  space: RouteSpace,
  unowned: Bdd,
): (origins: readonly number[]) => (set: Bdd) => Bdd {
  const originsByLeaf = new Map(space.trie.leaves(unowned).map((leaf) => [leaf, someOrigins(space, leaf)]));
  const pinned = new Set([...originsByLeaf.values()].filter(({ length }) => length < MANY_ORIGINS).flat());
  const mappers = new Map<string, (set: Bdd) => Bdd>();
  return (all) => {
    const origins = all.filter((origin) => pinned.has(origin));
    const hasOther = (possible: readonly number[] = []): boolean =>
      possible.length === MANY_ORIGINS || possible.some((origin) => !origins.includes(origin));
    return getOrInsert(mappers, origins.join(), () =>
      space.trie.leafMapper((leaf) => (hasOther(originsByLeaf.get(leaf)) ? TRUE : FALSE)),
    );
  };
}

function someOrigins(space: RouteSpace, leaf: Bdd): number[] {
  const origins: number[] = [];
  while (origins.length < MANY_ORIGINS) {
    const sample = space.find(space.minus(leaf, originAmong(space, origins)));
    if (!sample) break;
    origins.push(originOf(sample.attributes.path) ?? 0);
  }
  return origins;
}
