import { groups } from 'd3-array';
import type { RefusingMember } from '../../model/records/basis.ts';
import { FIRST_STEP_NUMBER, hasSucceeded, type HistoryEvent } from '../../model/records/history.ts';
import type { Observations } from '../../model/records/observations.ts';
import { callsOf, isOfClient } from '../calls.ts';
import type { Doubt } from '../oracle.ts';

/** A few failures may be chance. */
const FEWEST_ATTEMPTS = 10;

/** An operation that always fails leaves its check nothing to judge. */
export function checkWorkloadWorked(observations: Observations, chores: readonly string[]): Doubt[] {
  if (observations.crashes.length > 0) return [];
  const endings = workloadEndingsOf(observations.history);
  // Chores are so rare that all of them may fall into one outage.
  const excused = observations.hadFaults ? chores : [];
  const reasons = [
    ...ofProgram(observations),
    ...ofEachKind(endings, excused),
    ...ofFaultedPart(endings, observations),
  ];
  return reasons.slice(0, 1).map((reason) => ({ reason }));
}

/** How the workload's operations ended. A step's own operation is left out, since it may be meant to fail. */
function workloadEndingsOf(history: readonly HistoryEvent[]): HistoryEvent[] {
  const endings: HistoryEvent[] = [];
  for (const call of callsOf(history)) {
    const { type, process } = call.outcome;
    if (type !== 'invoke' && !(process >= FIRST_STEP_NUMBER) && isOfClient(call)) endings.push(call.outcome);
  }
  return endings;
}

/** The members through which no operation of the workload succeeded. */
export function refusingMembersOf({ history }: Observations): RefusingMember[] {
  return groups(workloadEndingsOf(history), ({ node }) => node).flatMap(([node, endings]) =>
    node === undefined || endings.some(hasSucceeded)
      ? []
      : { node, operations: endings.length, error: typicalErrorOf(endings) },
  );
}

/** The error from the middle of a run of failures, since the last ones may only have been cut off by the round's end. */
function typicalErrorOf(endings: readonly HistoryEvent[]): string {
  return endings[Math.floor(endings.length / 2)]?.error ?? 'no error was recorded';
}

function ofProgram({ recovery }: Observations): string[] {
  const runs = recovery?.runs;
  if (!runs || runs.succeeded > 0) return [];
  const { status, output = [] } = runs.last ?? {};
  const ending = status === undefined ? 'hung' : `gave exit status ${status}`;
  return [`the workload program failed every time; its last run ${ending}: ${output.at(-1) ?? 'no output'}`];
}

function ofEachKind(endings: readonly HistoryEvent[], excused: readonly string[]): string[] {
  return groups(endings, ({ f }) => f)
    .filter(
      ([f, tries]) => tries.length >= FEWEST_ATTEMPTS && !tries.some(mayHaveWorked) && !excused.includes(f),
    )
    .map(([f, tries]) => `all ${tries.length} tries of "${f}" failed: ${typicalErrorOf(tries)}`);
}

/** Jepsen records a cas that found another value as a failure with no error. */
function mayHaveWorked(ending: HistoryEvent): boolean {
  return hasSucceeded(ending) || (ending.f === 'cas' && ending.type === 'fail' && ending.error === undefined);
}

/** What succeeded before the first fault says nothing of that fault. */
function ofFaultedPart(endings: readonly HistoryEvent[], { faults = [] }: Observations): string[] {
  const touches = faults.flatMap(({ touchedMs }) => touchedMs ?? []);
  const firstMs = touches.length > 0 ? Math.min(...touches) : -Infinity;
  const since = endings.filter(({ ms = firstMs }) => ms >= firstMs);
  if (endings.length === 0 || since.some(hasSucceeded)) return [];
  const when = touches.length > 0 ? ' after the first fault' : '';
  return [`no operation of the workload succeeded${when}: ${typicalErrorOf(since)}`];
}
