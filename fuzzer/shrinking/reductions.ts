/** The ways in which a sequence can be made smaller, from those that gain most to those that gain least. */
import { FAULT_MODELS, isStronger, modelOf } from '../../model/sequence/sequence.ts';
import type { Fault, FaultModel, Sequence, Step, Transport } from '../../model/sequence/sequence.ts';

/** Lists smaller sequences. After one of them is taken, the next to try stands at the same place in the new list. */
export type Reduction = (sequence: Sequence) => Sequence[];

/** Halving further would cost rounds and tell the reader nothing. */
const SHORTEST_MS = 50;

export function reductionsFor(stepCount: number, transport: Transport): Reduction[] {
  const chunks: number[] = [];
  for (let size = Math.ceil(stepCount / 2); size > 1; size = Math.ceil(size / 2)) chunks.push(size);
  const weakenings = FAULT_MODELS.slice(0, -1).map((model) => withinModel(model, transport));
  return [
    ...weakenings,
    ...[...chunks, 1].map(withoutSteps),
    // One step's going can free another, and a candidate may have been turned down by bad luck.
    withoutSteps(1),
    inEachStep(({ lingerMs, ...step }) => (lingerMs === undefined ? [] : [step])),
    inEachStep(withoutOneFault),
    inEachStep((step) => (step.times > 1 ? [{ ...step, times: 1 }] : [])),
    inEachStep((step) => (step.times > 2 ? [{ ...step, times: Math.ceil(step.times / 2) }] : [])),
    ...weakenings,
    inEachStep(withOneTimeHalved),
  ];
}

/** Each fault that needs more than `model` becomes its weaker twin, or goes. */
function withinModel(model: FaultModel, transport: Transport): Reduction {
  const fits = (fault: Fault, { when }: Step): boolean => !isStronger(modelOf(fault, when, transport), model);
  const weaken = (step: Step): Step[] => {
    if (step.inject.every((fault) => fits(fault, step))) return [step];
    const twin = weakerTwin(step);
    const inject = twin.inject.filter((fault) => fits(fault, twin));
    return inject.length > 0 ? [{ ...twin, inject }] : [];
  };
  return (sequence) => [sequence.flatMap(weaken)];
}

/** A reset loses a message as a drop does, and a message that waits in flight is overtaken by none. */
function weakerTwin(step: Step): Step {
  const inject = step.inject.map((fault): Fault =>
    fault.kind === 'drop' ? { by: 'reset', ...fault } : fault,
  );
  const { when } = step;
  if (when.kind !== 'message' || !inject.some(({ kind }) => kind === 'delay')) return { ...step, inject };
  const inFlight = {
    'before-follower-receive': 'after-leader-send',
    'before-leader-receive': 'after-follower-send',
  } as const;
  const at = when.at in inFlight ? inFlight[when.at as keyof typeof inFlight] : when.at;
  return { ...step, when: { ...when, at }, inject };
}

function withoutSteps(size: number): Reduction {
  return (sequence) =>
    Array.from({ length: Math.ceil(sequence.length / size) }, (_, chunk) =>
      sequence.toSpliced(chunk * size, size),
    );
}

function inEachStep(reduce: (step: Step) => Step[]): Reduction {
  return (sequence) =>
    sequence.flatMap((step, index) => reduce(step).map((smaller) => sequence.with(index, smaller)));
}

function withoutOneFault(step: Step): Step[] {
  return step.inject.map((_, index) => ({ ...step, inject: step.inject.toSpliced(index, 1) }));
}

function withOneTimeHalved(step: Step): Step[] {
  return [
    ...halvings(step.when).map((when) => ({ ...step, when })),
    ...step.inject.flatMap((fault, index) =>
      halvings(fault).map((shorter) => ({ ...step, inject: step.inject.with(index, shorter) })),
    ),
  ];
}

/** Every time in a trigger or a fault is a field named `ms` or `forMs`. */
function halvings<Part extends object>(part: Part): Part[] {
  return Object.entries(part).flatMap(([name, ms]: [string, unknown]) =>
    (name === 'ms' || name === 'forMs') && typeof ms === 'number' && ms >= 2 * SHORTEST_MS
      ? [{ ...part, [name]: Math.round(ms / 2) }]
      : [],
  );
}
