/** The ways in which a sequence can be made smaller, from those that gain most to those that gain least. */
import type { FaultDescriptor } from '../../faults/descriptor.ts';
import { descriptorOf, FAULTS, modelOf } from '../../faults/index.ts';
import { writingFlaw } from '../../faults/spelling.ts';
import { FAULT_MODELS, isWithin } from '../../model/sequence/sequence.ts';
import type { Fault, FaultModel, Sequence, Step, Transport } from '../../model/sequence/sequence.ts';

/** Lists smaller sequences. After one of them is taken, the next to try stands at the same place in the new list. */
export type Reduction = (sequence: Sequence) => Sequence[];

type Descriptors = readonly FaultDescriptor[];

/** Halving further would cost rounds and tell the reader nothing. */
const SHORTEST_MS = 50;

export function reductionsFor(stepCount: number, transport: Transport, descriptors = FAULTS): Reduction[] {
  const chunks: number[] = [];
  for (let size = Math.ceil(stepCount / 2); size > 1; size = Math.ceil(size / 2)) chunks.push(size);
  const weakenings = FAULT_MODELS.slice(0, -1).map((model) => withinModel(model, transport, descriptors));
  return [
    ...weakenings,
    ...[...chunks, 1].map(withoutSteps),
    // One step's going can free another, and a candidate may have been turned down by bad luck.
    withoutSteps(1),
    inEachStep(({ lingerMs, ...step }) => (lingerMs === undefined ? [] : [step])),
    inEachStep(withoutFileTrigger),
    inEachStep(withoutOneFault),
    inEachStep((step) => (step.times > 1 ? [{ ...step, times: 1 }] : [])),
    inEachStep((step) => (step.times > 2 ? [{ ...step, times: Math.ceil(step.times / 2) }] : [])),
    ...weakenings,
    inEachStep((step) => withOneSettingMilder(step, descriptors)),
  ];
}

/** Each fault that needs more than `model` is weakened until it fits, or goes. */
function withinModel(model: FaultModel, transport: Transport, descriptors: Descriptors): Reduction {
  const fits = (fault: Fault, { when }: Step): boolean =>
    isWithin(modelOf(fault, when, transport, descriptors), model);
  const weaken = (step: Step): Step[] => {
    if (step.inject.every((fault) => fits(fault, step))) return [step];
    const weaker = weakened(step, descriptors);
    const inject = weaker.inject.filter((fault) => fits(fault, weaker));
    return inject.length > 0 ? [{ ...weaker, inject }] : [];
  };
  return (sequence) => [sequence.flatMap(weaken)];
}

function weakened(step: Step, descriptors: Descriptors): Step {
  let { when } = step;
  const inject = step.inject.map((fault): Fault => {
    const weaker = descriptorOf(fault.kind, descriptors).weaken?.(fault, when);
    when = weaker?.when ?? when;
    return { ...fault, ...weaker?.settings };
  });
  return { ...step, when, inject };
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

/** A finding that needs no exact file operation is simpler to read, and may then replay with no file layer. */
function withoutFileTrigger(step: Step): Step[] {
  return step.when.kind === 'file' ? [{ ...step, when: { kind: 'after', ms: 0 } }] : [];
}

function withoutOneFault(step: Step): Step[] {
  return step.inject.map((_, index) => ({ ...step, inject: step.inject.toSpliced(index, 1) }));
}

function withOneSettingMilder(step: Step, descriptors: Descriptors): Step[] {
  const milderThan = (fault: Fault): Fault[] => {
    const descriptor = descriptorOf(fault.kind, descriptors);
    const shrunk = (descriptor.shrink?.(fault) ?? []).map((settings) => ({ ...settings, kind: fault.kind }));
    // A plug-in's schema may have bounds that halving knows nothing of.
    return [...shrunk, ...halvings(fault)].filter(
      (milder) => descriptor.family !== 'plug-in' || writingFlaw(milder, descriptor) === undefined,
    );
  };
  return [
    ...halvings(step.when).map((when) => ({ ...step, when })),
    ...step.inject.flatMap((fault, index) =>
      milderThan(fault).map((milder) => ({ ...step, inject: step.inject.with(index, milder) })),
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
