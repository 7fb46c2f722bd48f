/**
 * The fast path, for a register that is given no value twice. A read then names its write, and a cas ties two values
 * together, so the steps fall into chains that nothing can interrupt. What is left is to put the chains in order.
 */
import { findUnreplaced, sortChains, type Chain } from './chain-order.ts';
import { NEVER, NONE, type Decision, type Problem, type Step } from './problem.ts';
import { ABSENT, UNSEEN } from './states.ts';

/** The time for which the key holds one value. */
interface Tenure {
  source: Step | undefined;
  /** The cas that ends it. */
  successor: Step | undefined;
  /** The first end and the last start among its source and its reads. */
  firstEnd: number;
  lastStart: number;
  /** A mismatch shows that it was over by this time. */
  overBy: number;
  /** The first start of an unknown cas that could end it. */
  escape: number;
}

const BEFORE_ALL = -1;

/** Gives no decision if a value repeats, or in the few cases where mismatches leave a real choice. */
export function decideUnique({ steps, stateCount, appends }: Problem): Decision | undefined {
  if (appends) return undefined;
  const tenures = new Array<Tenure | undefined>(stateCount);
  const tenureOf = (state: number): Tenure =>
    state === UNSEEN ? newTenure() : (tenures[state] ??= newTenure());
  const initial = tenureOf(ABSENT);
  initial.firstEnd = BEFORE_ALL;

  const heads = [initial];
  const spares: number[] = [];
  for (const step of steps) {
    if (step.gives === NONE) continue;
    const tenure = tenureOf(step.gives);
    if (tenure.source || tenure === initial) return undefined;
    tenure.source = step;
    if (step.kind === 'write' && !step.isOptional) heads.push(tenure);
    if (!step.isOptional || step.end !== NEVER || step.gives !== UNSEEN) continue;
    if (step.kind === 'write') spares.push(step.start);
    else tenureOf(step.needs).escape = Math.min(tenureOf(step.needs).escape, step.start);
  }

  let casCount = 0;
  for (const step of steps) {
    if (step.isOptional || (step.kind !== 'read' && step.kind !== 'cas')) continue;
    const tenure = tenureOf(step.needs);
    if (tenure !== initial && (tenure.source?.start ?? NEVER) > step.end) return 'violated';
    if (step.kind === 'read') {
      include(tenure, step);
    } else {
      tenure.successor = step;
      casCount++;
    }
  }
  const isExact = noteMismatches(steps, tenureOf);

  const chains: Chain[] = [];
  for (const head of heads) {
    const chain = chainFrom(head, tenureOf);
    if (!chain) return 'violated';
    chains.push(chain);
    casCount -= chain.casCount;
  }
  // A cas in no chain shares its expected value with another, or lies on a cycle.
  if (casCount > 0 || !sortChains(chains)) return 'violated';
  const unreplaced = findUnreplaced(chains, spares);
  if (unreplaced) return mayBeReplaced(unreplaced, chains, steps) ? undefined : 'violated';
  return isExact ? 'linearizable' : undefined;
}

/** Whether any update at all could follow the chain in time. */
function mayBeReplaced(chain: Chain, chains: readonly Chain[], steps: readonly Step[]): boolean {
  const fits = (start: number, end: number): boolean => start < chain.overBy && end > chain.lastStart;
  return (
    chains.some((other) => other !== chain && fits(other.start, other.firstEnd)) ||
    steps.some(
      ({ kind, needs, start, end, isOptional }) =>
        isOptional && (kind === 'write' || needs === chain.tail) && fits(start, end),
    )
  );
}

function newTenure(): Tenure {
  return {
    source: undefined,
    successor: undefined,
    firstEnd: NEVER,
    lastStart: BEFORE_ALL,
    overBy: NEVER,
    escape: NEVER,
  };
}

function include(tenure: Tenure, { start, end }: Step): void {
  tenure.firstEnd = Math.min(tenure.firstEnd, end);
  tenure.lastStart = Math.max(tenure.lastStart, start);
}

/** A mismatch that starts after its expected value was seen proves that value replaced. False if one is ambiguous. */
function noteMismatches(steps: readonly Step[], tenureOf: (state: number) => Tenure): boolean {
  let areAllClear = true;
  for (const { kind, needs, start, end } of steps) {
    if (kind !== 'mismatch') continue;
    const tenure = tenureOf(needs);
    const { source, firstEnd, successor } = tenure;
    if (needs !== ABSENT && (!source || source.isOptional || start < source.start)) continue;
    if (start > Math.min(firstEnd, source?.end ?? NEVER, successor?.end ?? NEVER)) {
      tenure.overBy = Math.min(tenure.overBy, end);
    } else if (!successor || successor.end > end) {
      areAllClear = false;
    }
  }
  return areAllClear;
}

/** Follows the cas operations from a write. Gives nothing if their order goes against real time. */
function chainFrom(head: Tenure, tenureOf: (state: number) => Tenure): Chain | undefined {
  let firstEnd = NEVER;
  let lastStart = BEFORE_ALL;
  let sourceBy = NEVER;
  for (let tenure = head, casCount = 0; ; casCount++) {
    const { source, successor, overBy, escape } = tenure;
    sourceBy = Math.min(sourceBy, source?.end ?? NEVER, tenure.firstEnd);
    lastStart = Math.max(lastStart, source?.start ?? BEFORE_ALL);
    if (lastStart > sourceBy) return undefined;
    lastStart = Math.max(lastStart, tenure.lastStart);
    if (lastStart > overBy) return undefined;
    firstEnd = Math.min(firstEnd, sourceBy, overBy);
    if (!successor) {
      const start = head.source?.start ?? BEFORE_ALL;
      const tail = source?.gives ?? ABSENT;
      return { start, firstEnd, lastStart, tail, overBy: escape < overBy ? NEVER : overBy, casCount };
    }
    sourceBy = overBy;
    tenure = tenureOf(successor.gives);
    tenure.source = successor;
  }
}
