/** Tests a prediction on a clone. Only what real BIRD does becomes a finding. */
import type { Route } from '../model/bgp.ts';
import type { RouteTester } from './clone/route-tester.ts';
import { witnessOf, type Divergence, type RouteFinding, type Unknown } from './result.ts';
import type { Prediction } from './prediction.ts';

export interface Confirmation {
  readonly findings: RouteFinding[];
  readonly diverged: Divergence[];
  readonly unknowns: Unknown[];
  witnesses: number;
}

export async function confirm(
  { unconfirmed, expectedVerdicts }: Prediction,
  tester: RouteTester,
  signal: AbortSignal,
): Promise<Confirmation> {
  const result: Confirmation = { findings: [], diverged: [], unknowns: [], witnesses: 0 };
  const diverge = (route: Route, clone: Divergence['clone']): void => {
    result.diverged.push({ witness: witnessOf(route, tester.encode(route)), clone });
  };

  // These go first, while no export of an earlier route can still be on its way.
  for (const { attempts, ...finding } of unconfirmed) {
    if (attempts.length === 0) {
      result.unknowns.push({ reason: `no witness was found for ${finding.ranges[0]}` });
    }
    for (const { route, needs, filter } of attempts) {
      signal.throwIfAborted();
      const update = tester.encode(route);
      if (!update) {
        result.unknowns.push({
          ...filter,
          reason: 'a route that is accepted here is too long for an UPDATE',
        });
        continue;
      }
      result.witnesses++;
      const { isAccepted, isBest, exportedTo } = await tester.outcomeOf(route);
      if (!isAccepted) diverge(route, 'rejected');
      if (!isAccepted || (finding.check === 'origin-override' && !isBest)) continue;
      const witness = witnessOf(route, update);
      result.findings.push({
        ...finding,
        needs,
        filter,
        witness,
        isBest,
        exported: exportedTo.length > 0,
        exportedTo,
      });
      break;
    }
  }

  const routes = [...expectedVerdicts.keys()].filter((route) => tester.encode(route));
  const accepted = await tester.accepted(routes);
  result.witnesses += routes.length;
  for (const route of routes) {
    if (accepted.has(route) !== expectedVerdicts.get(route)) {
      diverge(route, accepted.has(route) ? 'accepted' : 'rejected');
    }
  }
  return result;
}
