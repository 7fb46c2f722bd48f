/** The tests that a filter can make of an AS path, each as an automaton that reads it hop by hop. */
import { counter, machine, run, type Machine } from './automata.ts';
import { Ranges } from '../ranges.ts';

/** One AS of a sequence, or a whole AS_SET. */
export interface Hop {
  readonly isSet: boolean;
  readonly numbers: readonly bigint[];
}

/** The path as the filter has changed it: `front`, and then what was received less the AS numbers `removed`. */
export interface PathView {
  readonly front: readonly bigint[];
  readonly removed: Ranges;
}

export const AS_RECEIVED: PathView = { front: [], removed: Ranges.NONE };

export type PathEnd = 'first' | 'last' | 'last_nonaggregated';

export type MaskItem = 'any-run' | { readonly among: Ranges; readonly repeats: boolean };

export type PathTest =
  | { readonly kind: PathEnd | 'len' | 'contains'; readonly among: Ranges }
  | { readonly kind: 'has-set' }
  | { readonly kind: 'same'; readonly ends: readonly [PathEnd, PathEnd] }
  | { readonly kind: 'mask'; readonly items: readonly MaskItem[] };

export interface PathQuestion {
  readonly view: PathView;
  readonly test: PathTest;
}

export function machineOf({ view, test }: PathQuestion): Machine<Hop> {
  const front = view.front.map((number) => ({ isSet: false, numbers: [number] }));
  const afterFront = run(machineOfTest(test), front);
  return view.removed.isEmpty ? afterFront : without(view.removed, afterFront);
}

function without(removed: Ranges, inner: Machine<Hop>): Machine<Hop> {
  return {
    ...inner,
    next({ isSet, numbers: all }) {
      const numbers = all.filter((number) => !removed.has(number));
      return without(removed, numbers.length === 0 ? inner : inner.next({ isSet, numbers }));
    },
  };
}

function meets({ numbers }: Hop, among: Ranges): boolean {
  return numbers.some((number) => among.has(number));
}

function machineOfTest(test: PathTest): Machine<Hop> {
  const sighting = (isSought: (hop: Hop) => boolean): Machine<Hop> =>
    machine<Hop, boolean>(false, {
      step: (seen, hop) => seen || isSought(hop),
      accepts: Boolean,
      isSettled: Boolean,
    });
  switch (test.kind) {
    case 'len':
      return counter(test.among, () => true);
    case 'contains':
      return sighting((hop) => meets(hop, test.among));
    case 'has-set':
      return sighting(({ isSet }) => isSet);
    case 'same':
      return sameEnds(...test.ends);
    case 'mask':
      return maskMachine(test.items);
    default:
      return endAmong(test.kind, test.among);
  }
}

/** What is known of one end so far, and whether later hops can still change it. */
type EndState<Known> = readonly [known: Known, isFinal: boolean];

/** An end that is missing, or is an AS_SET, reads as 0. */
function stepEnd<Known>(
  end: PathEnd,
  state: EndState<Known>,
  { isSet, numbers: [number = 0n] }: Hop,
  learn: (number: bigint) => Known,
): EndState<Known> {
  if (state[1]) return state;
  if (end === 'last_nonaggregated' && isSet) return [state[0], true];
  return [learn(isSet ? 0n : number), end === 'first'];
}

function endAmong(end: PathEnd, among: Ranges): Machine<Hop> {
  return machine<Hop, EndState<boolean>>([among.has(0n), false], {
    step: (state, hop) => stepEnd(end, state, hop, (number) => among.has(number)),
    accepts: ([isAmong]) => isAmong,
    isSettled: ([, isFinal]) => isFinal,
  });
}

function sameEnds(one: PathEnd, other: PathEnd): Machine<Hop> {
  const unread: EndState<bigint> = [0n, false];
  return machine<Hop, readonly [EndState<bigint>, EndState<bigint>]>([unread, unread], {
    step: ([left, right], hop) => [stepEnd(one, left, hop, BigInt), stepEnd(other, right, hop, BigInt)],
    accepts: ([[left], [right]]) => left === right,
  });
}

/**
 * Bit n of `reached` says that the first n items can match the hops so far. In BIRD one AS_SET may match several
 * items in a row, and a match in it carries over the sets that follow at once: those are the bits of `carried`.
 */
function maskMachine(items: readonly MaskItem[]): Machine<Hop> {
  const bit = (index: number): bigint => 1n << BigInt(index);
  const pastRuns = (start: bigint): bigint =>
    items.reduce(
      (bits, item, index) => (item === 'any-run' && bits & bit(index) ? bits | bit(index + 1) : bits),
      start,
    );
  return machine<Hop, readonly [reached: bigint, carried: bigint]>([pastRuns(1n), 0n], {
    step([reached, carried], hop) {
      let [before, running, matched] = [reached, 0n, hop.isSet ? carried : 0n];
      items.forEach((item, index) => {
        if (!(before & bit(index))) return;
        if (item === 'any-run') running |= bit(index);
        else if (meets(hop, item.among)) matched |= bit(index + 1) | (item.repeats ? bit(index) : 0n);
        else return;
        if (hop.isSet) before |= bit(index + 1);
      });
      return [pastRuns(running | matched), hop.isSet ? matched : 0n];
    },
    accepts: ([reached]) => (reached & bit(items.length)) !== 0n,
    isSettled: ([reached]) => reached === 0n,
  });
}
