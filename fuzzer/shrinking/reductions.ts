/** The ways in which a reproducer can be made smaller, from those that gain most to those that gain least. */
import { group, range } from 'd3-array';
import type { FaultDescriptor } from '../../faults/descriptor.ts';
import { descriptorOf, modelOf } from '../../faults/index.ts';
import { writingFlaw } from '../../faults/spelling.ts';
import { endsEpisode } from '../../model/sequence/episodes.ts';
import { FAULT_MODELS, faultsIn, isWithin } from '../../model/sequence/sequence.ts';
import type { Fault, FaultModel, Step, Transport } from '../../model/sequence/sequence.ts';
import { MIX_SIGN } from '../../workloads/names.ts';
import { inAllSteps, inEachStep, recipeOf, scaled, withoutEnding, type Draft, type Edit } from './draft.ts';

type Descriptors = readonly FaultDescriptor[];

/** Halving further would cost rounds and tell the reader nothing. */
const SHORTEST_MS = 50;

/** Among fewer, too many matter for several to go at once. */
const FEWEST_STEPS_FOR_CHUNKS = 12;

export function reductionsOf(draft: Draft, transport: Transport, descriptors: Descriptors): Edit[] {
  return [
    ...FAULT_MODELS.slice(0, -1).map((model) => withinModel(draft, model, transport, descriptors)),
    ...withoutChunks(draft),
    ...withoutOneStep(draft),
    ...merges(draft),
    ...withoutLikeFaults(draft),
    ...inEachStep(draft, withoutOneFault),
    ...soleWorkloads(draft),
    ...inEachStep(draft, plainer),
    ...inEachStep(draft, (step) => milder(step, descriptors)),
    ...halvings(draft, descriptors),
  ];
}

export function soleWorkloads({ workload }: Draft): Edit[] {
  return workload.split(MIX_SIGN).map((name) => ({ workload: name }));
}

/** Each fault that needs more than `model` is weakened until it fits, or goes. */
function withinModel(draft: Draft, model: FaultModel, transport: Transport, descriptors: Descriptors): Edit {
  const fits = (fault: Fault, { when }: Step): boolean =>
    isWithin(modelOf(fault, when, transport, descriptors), model);
  return inAllSteps(draft, (step) => {
    if (step.inject.every((fault) => fits(fault, step))) return [];
    const weaker = weakened(step, descriptors);
    const inject = weaker.inject.filter((fault) => fits(fault, weaker));
    return [inject.length > 0 ? { ...weaker, inject } : null];
  });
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

function without(places: readonly number[]): Edit {
  return { steps: Object.fromEntries(places.map((place) => [place, null])) };
}

function placesOf({ steps }: Draft): number[] {
  return [...steps.keys()].filter((place) => steps[place]);
}

/**
 * The last first. A wait for a state change goes only with the step that causes it, or with all behind it: on a busy
 * machine slowness can stand in for that wait, and the reproducer would then fail nowhere else.
 */
export function withoutOneStep(draft: Draft): Edit[] {
  const places = placesOf(draft);
  const isWait = (index: number): boolean => draft.steps[places[index] ?? -1]?.when.kind === 'event';
  return [...places.keys()]
    .reverse()
    .flatMap((index) => [
      ...(isWait(index + 1) ? [without(places.slice(index, index + 2))] : []),
      ...(!isWait(index) || index === 0 || index === places.length - 1
        ? [without(places.slice(index, index + 1))]
        : []),
    ]);
}

/** Halves and quarters. */
function withoutChunks(draft: Draft): Edit[] {
  const places = placesOf(draft);
  return (places.length < FEWEST_STEPS_FOR_CHUNKS ? [] : [2, 4]).flatMap((parts) => {
    const size = Math.ceil(places.length / parts);
    return Array.from({ length: parts }, (_, part) => without(places.slice(part * size, (part + 1) * size)));
  });
}

/** Two or more steps off the end or off the start. A failure seldom needs all that came after it or before it. */
export function withoutAnEnd(draft: Draft): Edit[] {
  const places = placesOf(draft);
  const counts = range(2, places.length);
  const beginsWithAWait = (count: number): boolean => draft.steps[places[count] ?? -1]?.when.kind === 'event';
  return [
    ...counts.map((count) => places.slice(-count)),
    ...counts.filter((count) => !beginsWithAWait(count)).map((count) => places.slice(0, count)),
  ].map(without);
}

/** All copies of a fault at once, such as the reads that widened a race. */
function withoutLikeFaults(draft: Draft): Edit[] {
  const groups = group(faultsIn(recipeOf(draft).sequence), (fault) => JSON.stringify(fault)).values();
  return [...groups]
    .filter(({ length }) => length > 1)
    .map((alike) =>
      inAllSteps(draft, (step) => {
        const inject = step.inject.filter((fault) => !alike.includes(fault));
        return inject.length < step.inject.length ? [{ ...step, inject }] : [];
      }),
    );
}

export function withoutOneFault(step: Step): Step[] {
  return step.inject.map((_, index) => ({ ...step, inject: step.inject.toSpliced(index, 1) }));
}

/** Two steps become one, at the moment of either. A wait for a state change stays, as in `withoutOneStep`. */
function merges(draft: Draft): Edit[] {
  const places = placesOf(draft);
  return places.slice(1).flatMap((place, index) => {
    const before = places[index] ?? 0;
    const [first, second] = [draft.steps[before], draft.steps[place]];
    if (!first || !second || endsEpisode(first) || second.when.kind === 'event' || second.times > 1) {
      return [];
    }
    const { when, inject, heal, repeat } = second;
    if (inject.length > 0 && first.times > 1) return [];
    // Where a time is all that a step has, that time stays.
    const waitMs = when.kind === 'after' && inject.length === 0 ? when.ms + (first.lingerMs ?? 0) : 0;
    const lingerMs = (second.lingerMs ?? 0) + waitMs || undefined;
    const merged = { ...first, inject: [...first.inject, ...inject], lingerMs, heal, repeat };
    const mayGoLater = when.kind !== 'after' && first.when.kind !== 'event' && first.times === 1;
    return [merged, ...(mayGoLater ? [{ ...merged, when }] : [])].map((step) => ({
      steps: { [before]: step, [place]: null },
    }));
  });
}

/** A finding that needs no exact file operation is simpler to read, and may then replay with no file layer. */
function plainer(step: Step): Step[] {
  const { lingerMs, ...prompt } = step;
  return [
    ...(endsEpisode(step) ? [withoutEnding(step)] : []),
    ...(lingerMs === undefined ? [] : [prompt]),
    ...(step.when.kind === 'file' ? [{ ...step, when: { kind: 'after', ms: 0 } } as const] : []),
    ...(step.times > 1 ? [{ ...step, times: 1 }] : []),
  ];
}

function milder(step: Step, descriptors: Descriptors): Step[] {
  return step.inject.flatMap((fault, index) =>
    (descriptorOf(fault.kind, descriptors).shrink?.(fault) ?? [])
      .map((settings) => ({ ...settings, kind: fault.kind }))
      .map((shrunk) => ({ ...step, inject: step.inject.with(index, shrunk) })),
  );
}

/** A time or a count is halved only if a quarter would do too, since at the very edge a failure comes and goes. */
function halvings(draft: Draft, descriptors: Descriptors): Edit[] {
  const isLong = (part: object): boolean =>
    Object.entries(part).some(
      ([name, ms]) => ['ms', 'forMs'].includes(name) && Number(ms) >= 2 * SHORTEST_MS,
    );
  const [halves = [], quarters = []] = [1 / 2, 1 / 4].map((factor) =>
    inEachStep(draft, (step) => [
      ...(step.times > 2 ? [{ ...step, times: Math.ceil(step.times * factor) }] : []),
      ...(isLong(step.when) ? [{ ...step, when: scaled(step.when, factor) }] : []),
      ...step.inject.flatMap((fault, index) =>
        isLong(fault) && isWritable(scaled(fault, 1 / 4), descriptors)
          ? { ...step, inject: step.inject.with(index, scaled(fault, factor)) }
          : [],
      ),
    ]),
  );
  return halves.map((half, index) => ({ ...half, probe: quarters[index] }));
}

/** A plug-in's schema may have bounds that shrinking knows nothing of. */
export function isWritable(fault: Fault, descriptors: Descriptors): boolean {
  const descriptor = descriptorOf(fault.kind, descriptors);
  return descriptor.family !== 'plug-in' || writingFlaw(fault, descriptor) === undefined;
}
