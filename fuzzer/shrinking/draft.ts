/** A reproducer as it is worked on. Steps keep their places, so that edits which were tried apart can be made together. */
import type { LoadShape } from '../../model/sequence/load.ts';
import type { Sequence, Step } from '../../model/sequence/sequence.ts';

/** All that decides what a round does, but for its seed. */
export interface Recipe {
  readonly sequence: Sequence;
  readonly workload: string;
  readonly load?: LoadShape;
}

export interface Draft extends Omit<Recipe, 'sequence'> {
  /** Null where one was taken out. The first place is free for a step that goes before all others. */
  readonly steps: readonly (Step | null)[];
  /** Of the last episode. */
  readonly repeat: number;
}

export interface Edit extends Partial<Pick<Draft, 'workload' | 'load'>> {
  /** By place. */
  readonly steps?: Readonly<Record<number, Step | null>>;
  /** A bolder edit to try in its place, so that this one is made only if it leaves a margin. */
  readonly probe?: Edit;
}

export function draftOf({ sequence, workload, load }: Recipe): Draft {
  const steps = sequence.map((step, place) => (place < sequence.length - 1 ? step : withoutEnding(step)));
  return { steps: [null, ...steps], workload, load, repeat: sequence.at(-1)?.repeat ?? 1 };
}

export function recipeOf({ steps, repeat, workload, load }: Draft): Recipe {
  const sequence = steps.filter((step) => step !== null);
  const last = sequence.pop();
  if (last) sequence.push({ ...withoutEnding(last), ...(repeat > 1 && { repeat }) });
  return { sequence, workload, load };
}

export function withoutEnding(step: Step): Step {
  return Object.fromEntries(
    Object.entries(step).filter(([key]) => key !== 'heal' && key !== 'repeat'),
  ) as Step;
}

/** Where two edits change the same thing, the earlier one holds. */
export function edited(draft: Draft, edits: readonly Edit[]): Draft {
  return edits.reduceRight<Draft>(
    (before, { steps = {}, workload = before.workload, load = before.load }) => ({
      ...before,
      steps: before.steps.map((step, place) => (steps[place] === undefined ? step : steps[place])),
      workload,
      load,
    }),
    draft,
  );
}

/** Takes out the faults and the steps that name a node or a hold which no earlier step gives any more. */
export function pruned(draft: Draft, isWellFormed: (sequence: Sequence) => boolean): Draft {
  if (isWellFormed(recipeOf(draft).sequence)) return draft;
  const kept: Step[] = [];
  const steps = draft.steps.map((step) => {
    if (!step || !isWellFormed([...kept, { ...step, inject: [] }])) return null;
    const inject = step.inject.reduce<Step['inject']>(
      (earlier, fault) =>
        isWellFormed([...kept, { ...step, inject: [...earlier, fault] }]) ? [...earlier, fault] : earlier,
      [],
    );
    const left = { ...step, inject };
    kept.push(left);
    return left;
  });
  return { ...draft, steps };
}

export function inEachStep(draft: Draft, change: (step: Step) => (Step | null)[]): Edit[] {
  return draft.steps.flatMap((step, place) =>
    step ? change(step).map((changed) => ({ steps: { [place]: changed } })) : [],
  );
}

/** The edits of `inEachStep` as one. */
export function inAllSteps(draft: Draft, change: (step: Step) => (Step | null)[]): Edit {
  return {
    steps: Object.fromEntries(inEachStep(draft, change).flatMap(({ steps = {} }) => Object.entries(steps))),
  };
}

/** Every time in a step, a trigger or a fault is a field whose name ends in `ms`. */
export function scaled<Part extends object>(part: Part, factor: number): Part {
  const entries = Object.entries(part).map(([name, value]: [string, unknown]) =>
    /^ms$|Ms$/.test(name) && typeof value === 'number' ? [name, Math.round(value * factor)] : [name, value],
  );
  return Object.fromEntries(entries) as Part;
}
