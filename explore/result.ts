/** What an exploration reports. Counts of prefixes are decimal strings, since those of IPv6 pass 2^64. */
import { formatAddress, formatPath, formatPrefix, type Route } from '../model/bgp.ts';
import type { Verdict } from '../model/records/finding.ts';
import type { Checkpoint } from './checkpoint.ts';
import type { Export } from './clone/route-tester.ts';
import type { Place } from './config/tokens.ts';
import type { RouteCheck } from './oracle/witnesses.ts';
import { formatCommunity, numbersOfCommunities } from './symbolic/attributes/communities.ts';

export interface Witness {
  readonly prefix: string;
  readonly path: string;
  readonly origin: string;
  readonly nextHop?: string;
  readonly med?: number;
  readonly localPreference?: number;
  /** Of all three kinds, in BIRD's notation. */
  readonly communities: readonly string[];
  /** The whole message, in hexadecimal. */
  readonly update?: string;
}

export interface RouteFinding {
  readonly check: RouteCheck;
  readonly prefixes: string;
  /** In BIRD's notation, and exact unless `hasMoreRanges`. */
  readonly ranges: readonly string[];
  readonly hasMoreRanges?: true;
  /** What the filter asks of the witness's attributes. */
  readonly needs: readonly string[];
  /** The table's route that the witness draws traffic from. */
  readonly victim?: { readonly prefix: string; readonly as: readonly number[] };
  /** Where the witness is accepted. */
  readonly filter: Place;
  readonly witness: Witness;
  readonly isBest: boolean;
  readonly exported: boolean;
  readonly exportedTo: readonly Export[];
}

/** A route on which the clone and the interpreter disagree. */
export interface Divergence {
  readonly witness: Witness;
  readonly clone: 'accepted' | 'rejected';
}

export interface Unknown extends Partial<Place> {
  readonly reason: string;
}

export interface ExplorationResult {
  readonly verdict: Verdict;
  /** The distinct prefixes outside the entitlement's patterns that some UPDATE gets accepted. */
  readonly leakingPrefixes: string;
  readonly divergences: number;
  readonly peer: string;
  readonly checkpoint: Checkpoint['kind'];
  readonly acceptedPrefixes: string;
  /** Those of `leakingPrefixes` that the anycast list excuses. */
  readonly anycastPrefixes: string;
  readonly wrongOriginPrefixes: string;
  readonly moreSpecificPrefixes: string;
  /** The table's routes whose prefix, or a longer one under it, is accepted with another origin. */
  readonly routesAtRisk: number;
  /** How many UPDATEs were tried on the clone. */
  readonly witnesses: number;
  readonly findings: readonly RouteFinding[];
  readonly wrongOrigins: readonly RouteFinding[];
  /** The checks that have more findings than are listed, or more routes at risk than were tried. */
  readonly cutShort: readonly RouteCheck[];
  readonly diverged: readonly Divergence[];
  readonly unknowns: readonly Unknown[];
}

export function witnessOf({ prefix, attributes }: Route, update?: Buffer): Witness {
  const { path, origin, nextHop, med, localPreference } = attributes;
  return {
    prefix: formatPrefix(prefix),
    path: formatPath(path),
    origin,
    nextHop: nextHop && formatAddress(nextHop),
    med,
    localPreference,
    communities: numbersOfCommunities(attributes).map(formatCommunity),
    update: update?.toString('hex'),
  };
}
