/** Explores one peering of a router: its filters symbolically, and each witness on a clone. */
import { unlessAborted } from '../model/abort.ts';
import type { Route } from '../model/bgp.ts';
import type { Checkpoint } from './checkpoint.ts';
import { RouteTester } from './clone/route-tester.ts';
import { confirm, type Confirmation } from './confirmation.ts';
import type { PrefixRules } from './oracle/rules.ts';
import type { ExplorationResult, Unknown } from './result.ts';
import type { KnownRoas, Peering, Router } from './router.ts';
import { predict, unknownAt, type Prediction, type PredictionInput } from './prediction.ts';
import { TooHard } from './symbolic/too-hard.ts';
import { RoutingTable } from './table.ts';

const MOST_DIVERGENCES_LISTED = 50;

export interface Exploration extends PrefixRules {
  readonly router: Router;
  /** The name of a BGP protocol. */
  readonly peer: string;
  /** The checkpoint's table, which is trusted to say who owns what. */
  readonly table?: RoutingTable;
  /** Routes that the peer really sent, to start from. */
  readonly observed?: readonly Route[];
  /** The checkpoint's ROA tables, if it has more in them than the configuration says. */
  readonly roas?: KnownRoas;
  readonly checkpoint: Checkpoint;
  readonly signal?: AbortSignal;
}

export async function exploreRouter(exploration: Exploration): Promise<ExplorationResult> {
  const { router, peer, checkpoint, table = new RoutingTable(), observed = [] } = exploration;
  const { signal = new AbortController().signal } = exploration;
  const peering = router.peering(peer);
  const { predictions, unknowns } = predictPeering({ ...exploration, peering, table, observed });

  // The analysis blocks the event loop, so the clone starts after it: its peerings could time out meanwhile.
  const confirmations: Confirmation[] = [];
  if (predictions.length > 0) {
    const clone = await checkpoint.clone(peer, signal);
    try {
      for (const each of predictions) {
        const tester = new RouteTester(clone, peer, router.destinationsOf(peering, each.family));
        confirmations.push(await unlessAborted(confirm(each, tester, signal), signal));
      }
    } finally {
      await clone.close();
    }
  }
  return { ...conclude(predictions, confirmations, unknowns), peer, checkpoint: checkpoint.kind };
}

function predictPeering(input: PredictionInput): { predictions: Prediction[]; unknowns: Unknown[] } {
  const { router, peering, entitled, table } = input;
  if (router.number(peering.protocol, 'confederation member')) {
    return {
      predictions: [],
      unknowns: [unknownAt(peering.protocol.place, 'a peering within a confederation is not supported')],
    };
  }
  const predictions: Prediction[] = [];
  const unknowns = otherChannels(peering);
  for (const family of peering.families) {
    const { place } = router.entryOf(peering, family).policy;
    try {
      const done = predict(input, family);
      predictions.push(done);
      if (!entitled && table.entries(family).length === 0 && done.counts.accepted > 0n) {
        const reason = `there is no entitlement, and no table with ${family} routes, to judge what is accepted`;
        unknowns.push(unknownAt(place, reason));
      }
    } catch (error) {
      // A RangeError is the stack running out.
      if (!(error instanceof TooHard || error instanceof RangeError)) throw error;
      unknowns.push(unknownAt(place, `this filter is too hard to explore: ${error.message}`));
    }
  }
  return { predictions, unknowns };
}

function otherChannels({ protocol, families }: Peering): Unknown[] {
  return [...protocol.channels]
    .filter(
      ([name, channel]) => !families.some((family) => family === name) && channel.import?.filter !== 'none',
    )
    .map(([name, { place }]) => unknownAt(place, `the channel \`${name}\` is not supported`));
}

/** The result for a peering that could not be explored at all. */
export function unexplored(peer: string, checkpoint: Checkpoint['kind'], reason: string): ExplorationResult {
  return { ...conclude([], [], [{ reason }]), peer, checkpoint };
}

function conclude(
  predictions: readonly Prediction[],
  confirmations: readonly Confirmation[],
  others: readonly Unknown[],
): Omit<ExplorationResult, 'peer' | 'checkpoint'> {
  const total = (key: keyof Prediction['counts']): bigint =>
    predictions.reduce((sum, { counts }) => sum + counts[key], 0n);
  const findings = confirmations.flatMap((each) => each.findings);
  const diverged = confirmations.flatMap((each) => each.diverged);
  const cutShort = [...new Set(predictions.flatMap((each) => each.cutShort))];
  const unknowns = [...others, ...[...predictions, ...confirmations].flatMap((each) => each.unknowns)];
  if (findings.length === 0 && cutShort.length > 0) {
    unknowns.push({
      reason: 'no route that was tried became the best, but more are at risk than were tried',
    });
  }
  return {
    verdict: findings.length > 0 ? 'fail' : diverged.length + unknowns.length > 0 ? 'unknown' : 'pass',
    leakingPrefixes: String(total('outside')),
    divergences: diverged.length,
    acceptedPrefixes: String(total('accepted')),
    anycastPrefixes: String(total('outside') - total('leaks')),
    wrongOriginPrefixes: String(total('wrongOrigins')),
    moreSpecificPrefixes: String(total('moreSpecifics')),
    routesAtRisk: predictions.reduce((sum, { routesAtRisk }) => sum + routesAtRisk, 0),
    witnesses: confirmations.reduce((sum, { witnesses }) => sum + witnesses, 0),
    findings: findings.filter(({ check }) => check !== 'wrong-origin'),
    wrongOrigins: findings.filter(({ check }) => check === 'wrong-origin'),
    cutShort,
    diverged: diverged.slice(0, MOST_DIVERGENCES_LISTED),
    unknowns: [...new Map(unknowns.map((each) => [JSON.stringify(each), each])).values()],
  };
}
