/** The paper's four mutations. Each acts either on whole steps (its trigger points) or on the faults in one step. */
import type { Sequence, Step } from '../model/sequence.ts';
import { MOST_FAULTS_IN_A_STEP, MOST_STEPS } from './generator.ts';
import type { Generator } from './generator.ts';

export const OPERATORS = ['insert', 'delete', 'modify', 'reverse'] as const;

export type Operator = (typeof OPERATORS)[number];

/** The ways in which an operator could change a sequence; none if it cannot. */
type Mutations = (sequence: Sequence, generator: Generator) => (() => Sequence)[];

/** One mutation for each step that `applies`. */
function inEachStep(
  sequence: Sequence,
  applies: (step: Step) => boolean,
  change: (step: Step) => Step,
): (() => Sequence)[] {
  return sequence.flatMap((step, index) => (applies(step) ? [() => sequence.with(index, change(step))] : []));
}

function swapTwo<Item>(items: readonly Item[], { random }: Generator): Item[] {
  const first = random.integer(0, items.length - 2);
  const second = random.integer(first + 1, items.length - 1);
  return items.with(first, items[second] as Item).with(second, items[first] as Item);
}

const MUTATIONS: Readonly<Record<Operator, Mutations>> = {
  insert(sequence, generator) {
    const gaps = sequence.length < MOST_STEPS ? [...sequence.keys(), sequence.length] : [];
    return [
      ...gaps.map((index) => () => sequence.toSpliced(index, 0, generator.step())),
      ...inEachStep(
        sequence,
        ({ inject }) => inject.length < MOST_FAULTS_IN_A_STEP,
        (step) => ({ ...step, inject: [...step.inject, generator.fault(step.when)] }),
      ),
    ];
  },

  delete: (sequence, { random }) => [
    ...(sequence.length > 1 ? sequence.map((_, index) => () => sequence.toSpliced(index, 1)) : []),
    ...inEachStep(
      sequence,
      ({ inject }) => inject.length > 1,
      (step) => ({ ...step, inject: step.inject.toSpliced(random.integer(0, step.inject.length - 1), 1) }),
    ),
  ],

  modify: (sequence, generator) => [
    ...inEachStep(
      sequence,
      () => true,
      (step) => ({ ...step, when: generator.trigger(step.inject), times: generator.times() }),
    ),
    ...inEachStep(
      sequence,
      ({ inject }) => inject.some(({ kind }) => kind !== 'drop'),
      (step) => {
        const chosen = generator.random.pick(step.inject.filter(({ kind }) => kind !== 'drop'));
        const inject = step.inject.map((fault) =>
          fault === chosen ? generator.fault(step.when, fault.kind) : fault,
        );
        return { ...step, inject };
      },
    ),
  ],

  reverse: (sequence, generator) => [
    ...(sequence.length > 1 ? [() => swapTwo(sequence, generator)] : []),
    ...inEachStep(
      sequence,
      ({ inject }) => inject.length > 1,
      (step) => ({ ...step, inject: swapTwo(step.inject, generator) }),
    ),
  ],
};

export function applicableOperators(sequence: Sequence, generator: Generator): Operator[] {
  return OPERATORS.filter((operator) => MUTATIONS[operator](sequence, generator).length > 0);
}

export function mutate(sequence: Sequence, operator: Operator, generator: Generator): Sequence {
  return generator.random.pick(MUTATIONS[operator](sequence, generator))();
}
