/** The paper's four mutations. Each acts either on whole steps (its trigger points) or on the faults in one step. */
import { endsHold, release } from '../../faults/kinds/hold.ts';
import { isKind } from '../../faults/descriptor.ts';
import type { Fault, Sequence, Step } from '../../model/sequence/sequence.ts';
import { MOST_FAULTS_IN_A_STEP, MOST_STEPS, type Generator } from '../generator.ts';
import { faultsIn } from '../../model/sequence/sequence.ts';

export const OPERATORS = ['insert', 'delete', 'modify', 'reverse'] as const;

export type Operator = (typeof OPERATORS)[number];

const MOST_ATTEMPTS = 20;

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

function hasSettings(fault: Fault): boolean {
  return fault.kind !== 'drop' && !(isKind(fault, release) && endsHold(fault));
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
        (step) => ({ ...step, inject: [...step.inject, generator.anyFault(step.when)] }),
      ),
    ].map((insert) => () => {
      const longer = insert();
      return generator.withReleases(
        longer,
        faultsIn(longer).filter((fault) => !faultsIn(sequence).includes(fault)),
      );
    });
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
      ({ inject }) => inject.some(hasSettings),
      (step) => {
        const chosen = generator.random.pick(step.inject.filter(hasSettings));
        const inject = step.inject.map((fault) =>
          fault === chosen ? generator.vary(fault, step.when) : fault,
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

/** A mutant that parts a release from its hold is drawn again. If no other turns up, the sequence stays as it is. */
export function mutate(sequence: Sequence, operator: Operator, generator: Generator): Sequence {
  const mutations = MUTATIONS[operator](sequence, generator);
  for (let attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
    const mutant = generator.random.pick(mutations)();
    if (generator.accepts(mutant)) return mutant;
  }
  return sequence;
}
