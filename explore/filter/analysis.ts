/** Follows every route of one family that a peer could announce, from its UPDATE to the router's table. */
import type { Route } from '../../model/bgp.ts';
import type { KnownRoas, Peering, Router, ImportStage } from '../router.ts';
import { TRUE, type Bdd } from '../symbolic/bdd.ts';
import { RouteSpace } from '../symbolic/space.ts';
import { attributesOnArrival, reachingFilter } from './arrival.ts';
import { ConcolicFlow, UNSET, type PartialResult } from './flow.ts';
import { Interpreter, type Acceptance } from './interpreter.ts';
import type { Unsupported } from './values/values.ts';

export interface Analysis {
  readonly space: RouteSpace;
  /** The routes that get as far as the filter. */
  readonly arriving: Bdd;
  readonly accepted: Bdd;
  readonly acceptances: readonly (Acceptance & { readonly routes: Bdd })[];
  /** The routes that meet an obstacle. Their verdict is unknown. */
  readonly undecided: Bdd;
  readonly obstacles: readonly Unsupported[];
  /** The seed, and a route for each way that a branch can go. */
  readonly samples: readonly Route[];
}

export function analyse(router: Router, peering: Peering, seed: Route, roas?: KnownRoas): Analysis {
  const space = new RouteSpace(seed);
  const flow = new ConcolicFlow(space);
  const interpreter = new Interpreter(flow, (name) => router.roaTable(name, roas));
  const pass = (
    { policy: { place, filter }, next }: ImportStage,
    entering: readonly Acceptance[],
  ): readonly Acceptance[] => {
    if (filter === 'none') return [];
    let passed = entering;
    if (filter !== 'all') {
      const joined = entering.reduce<PartialResult | undefined>(
        (all, { state }) => flow.join(place, all, { state, value: UNSET }),
        undefined,
      );
      passed = joined ? interpreter.run(filter, joined.state) : [];
    }
    return next.length === 0 ? passed : next.flatMap((stage) => pass(stage, passed));
  };

  const arriving = reachingFilter(space, router, peering);
  const store = attributesOnArrival(space, router, peering);
  const state = flow.narrow({ routes: TRUE, attributes: TRUE, sample: seed, store }, arriving);
  const entry = router.entryOf(peering, space.family);
  const acceptances = pass(entry, state ? [{ place: entry.policy.place, state }] : []).map((each) => ({
    ...each,
    routes: flow.routesOf(each.state),
  }));
  return {
    space,
    arriving,
    accepted: space.any(acceptances.map(({ routes }) => routes)),
    acceptances,
    undecided: space.any(interpreter.obstacles.map((each) => flow.routesOf(each.state))),
    obstacles: interpreter.obstacles,
    samples: [seed, ...flow.samples],
  };
}
