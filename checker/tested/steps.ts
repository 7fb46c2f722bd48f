import { findBuiltin } from '../../faults/index.ts';
import type { FaultSubject } from '../../model/records/fault-record.ts';
import { stepName, type Cause, type StepOutcome } from '../../model/sequence/injection.ts';
import type { Observations } from '../../model/records/observations.ts';
import type { Check } from '../oracle.ts';

/** A step that was not carried out leaves untested whatever it was written to test. */
export const checkStepsWereDone: Check = (observations) => {
  const idle = idleFaultsOf(observations);
  const owed = (observations.steps ?? []).filter(({ optional }) => !optional);
  const reasons = [...owed.flatMap(passesMissedBy), ...owed.flatMap((step) => shortfallsOf(step, idle))];
  return [...new Set(reasons)].map((reason) => ({ reason }));
};

/** A finding's rate holds for all its passes. An episode that never began shows in its steps. */
function passesMissedBy({ fired, passes }: StepOutcome): string[] {
  if (fired === 0 || !passes || passes.made >= passes.asked) return [];
  return [`the sequence ended after ${passes.made} of the ${passes.asked} passes of an episode`];
}

/** What a step left undone: its firings, and those of the `idle` faults that are its own. */
export function shortfallsOf(step: StepOutcome, idle: readonly FaultSubject[]): string[] {
  const { fired, times = 1 } = step;
  const name = stepName(step);
  if (fired === 0) return [`${name} never fired`];
  return [
    ...(fired < times ? [`${name} fired only ${fired} of ${times} times`] : []),
    ...idle
      .filter((fault) => isOf(step, fault))
      .map(
        ({ fault, node, detail }) =>
          `${name}: ${fault}${node === undefined ? '' : ` on ${node}`} touched nothing${detail === undefined ? '' : ` (${detail})`}`,
      ),
  ];
}

/** The faults that touched nothing in any firing of their step, or that the trace does not even show. */
export function idleFaultsOf({ steps = [], faults = [] }: Observations): FaultSubject[] {
  const unrecorded = steps
    .filter(({ fired }) => fired > 0)
    .flatMap(({ step, injection, faults: kinds = [] }) => kinds.map((fault) => ({ step, injection, fault })))
    // An operation shows in the history, and a release in the records of its hold.
    .filter(({ fault: kind }) => kind !== 'release' && findBuiltin(kind)?.family !== 'client')
    .filter((asked) => !faults.some((seen) => isOf(asked, seen) && seen.fault === asked.fault));
  // A role names other nodes from pass to pass.
  const hasTouchedInAnotherPass = (idle: FaultSubject): boolean =>
    steps.some((step) => step.passes && isOf(step, idle)) &&
    faults.some((other) => isOf(idle, other) && other.fault === idle.fault && other.touchedMs !== undefined);
  const inVain = faults
    .filter((fault) => fault.touchedMs === undefined && !hasTouchedInAnotherPass(fault))
    .map(({ step, injection, fault, node, detail }) => ({ step, injection, fault, node, detail }));
  return [...inVain, ...unrecorded];
}

function isOf(cause: Cause, { step, injection }: Cause): boolean {
  return cause.step === step && cause.injection === injection;
}
