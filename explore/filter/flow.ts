/**
 * The concolic part. A state stands for a set of routes, and carries one of them. At a branch that route goes its
 * way, and the other way gets a new one that differs as little as it can. Where branches rejoin, so do their states.
 */
import type { Variable } from '../config/syntax.ts';
import type { Place } from '../config/tokens.ts';
import { FALSE, TRUE, type Bdd } from '../symbolic/bdd.ts';
import type { Sample } from '../symbolic/attributes/facts.ts';
import type { RouteSpace } from '../symbolic/space.ts';
import { TooHard } from '../symbolic/too-hard.ts';
import { choose } from './values/cases.ts';
import { always, VOID, type Cases } from './values/values.ts';

export const UNSET = always(VOID);

export interface State {
  /** The routes are those in both sets. Kept apart, a test of attributes need not rebuild a large trie. */
  readonly routes: Bdd;
  readonly attributes: Bdd;
  readonly sample: Sample;
  readonly store: ReadonlyMap<Variable, Cases>;
}

/** The state of some routes at one point of a filter, and the value computed for them so far. */
export interface PartialResult {
  readonly state: State;
  readonly value: Cases;
}

export class ConcolicFlow {
  /** One for each way that a branch can go. */
  readonly samples: Sample[] = [];

  constructor(readonly space: RouteSpace) {}

  routesOf({ routes, attributes }: State): Bdd {
    return this.space.and(routes, attributes);
  }

  /** Nothing, if none of the state's routes meets the condition. */
  narrow(state: State, condition: Bdd): State | undefined {
    if (condition === TRUE || condition === FALSE) return condition === TRUE ? state : undefined;
    const { space } = this;
    const side = space.trie.isLeaf(condition) ? 'attributes' : 'routes';
    const narrowed = { ...state, [side]: space.and(state[side], condition) };
    if (narrowed[side] === FALSE) return undefined;
    if (space.has(condition, state.sample)) return narrowed;
    try {
      const sample = space.find(narrowed.routes, state.sample, narrowed.attributes);
      if (sample) this.samples.push(sample);
      return sample && { ...narrowed, sample };
    } catch (error) {
      if (!(error instanceof TooHard)) throw error;
      // The sets stay exact without a sample, and this branch may not affect the verdict.
      return narrowed;
    }
  }

  /** The two have no route in common. It is cheapest if `later` has the simpler set. */
  join(
    place: Place,
    earlier: PartialResult | undefined,
    later: PartialResult | undefined,
  ): PartialResult | undefined {
    if (!earlier || !later) return earlier ?? later;
    const { space } = this;
    const [one, other] = [earlier.state, later.state];
    const differing = (['routes', 'attributes'] as const).filter((side) => one[side] !== other[side]);
    const [side] = differing.length === 1 ? differing : [];
    const isLater = side ? other[side] : this.routesOf(other);
    const reach = side
      ? { [side]: space.or(one[side], isLater) }
      : { routes: space.or(this.routesOf(one), isLater), attributes: TRUE };

    const either = (ofEarlier = UNSET, ofLater = UNSET): Cases =>
      choose({ space, place }, isLater, ofLater, ofEarlier);
    const variables =
      one.store === other.store ? [] : [...new Set([...one.store.keys(), ...other.store.keys()])];
    const merged = new Map(
      variables.map((each) => [each, either(one.store.get(each), other.store.get(each))]),
    );
    return {
      state: { ...one, ...reach, store: variables.length === 0 ? one.store : merged },
      value: either(earlier.value, later.value),
    };
  }
}
