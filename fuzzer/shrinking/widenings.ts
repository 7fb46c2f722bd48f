/** The ways in which a race may be made wider, or its passes shorter. Which of them helps, only rounds can tell. */
import type { Random } from '../../model/random.ts';
import { ALL_NODES } from '../../model/sequence/node-reference.ts';
import { TRIGGER_POINTS, type Fault, type Step, type Trigger } from '../../model/sequence/sequence.ts';
import { NO_WORKLOAD } from '../../workloads/names.ts';
import { edited, inAllSteps, inEachStep, scaled, type Draft, type Edit } from './draft.ts';
import { soleWorkloads, withoutAnEnd, withoutOneFault, withoutOneStep } from './reductions.ts';

const WRITE: Fault = { kind: 'write', node: 'leader', key: 'x' };
const READ: Fault = { kind: 'read', node: ALL_NODES, key: 'x' };

/** Long enough for the last step's operations to be answered. */
const LINGER_MS = 150;

/** The steady traffic of any Raft, on its way. */
const ARRIVALS: readonly Trigger[] = [
  { kind: 'message', at: 'before-follower-receive', message: 'append' },
  { kind: 'message', at: 'before-follower-receive', message: 'heartbeat' },
  { kind: 'message', at: 'before-leader-receive', message: 'append-reply' },
  { kind: 'message', at: 'before-leader-receive', message: 'heartbeat-reply' },
];

const POINTS_OF_A_MESSAGE = 4;
const MOST_CHANGES = 3;

/** The draft with a few changes, drawn at random. `mayOperate` is set if steps can make client operations. */
export function variantOf(draft: Draft, random: Random, mayOperate: boolean): Draft {
  let variant = mayOperate && !draft.steps[0] && random.chance(0.5) ? withOperations(draft, random) : draft;
  for (let left = random.integer(variant === draft ? 1 : 0, MOST_CHANGES); left > 0; left--) {
    const kinds = wideningsOf(variant).filter(({ length }) => length > 0);
    variant = edited(variant, [random.pick(random.pick(kinds))]);
  }
  return variant;
}

/**
 * A workload's operations meet a moment by luck, and those of a step every time. So a write goes before the first
 * step, and every member is read at each. Shrinking later leaves the few that make the counterexample.
 */
function withOperations(draft: Draft, random: Random): Draft {
  const added = random.chance(0.5) ? [READ] : [READ, WRITE];
  const last = draft.steps.findLastIndex(Boolean);
  const steps = draft.steps.map((step, place): Step | null => {
    if (place === 0) return { when: { kind: 'after', ms: 0 }, times: 1, inject: [WRITE] };
    if (!step || step.times > 1) return step;
    return { ...step, inject: [...step.inject, ...added], ...(place === last && { lingerMs: LINGER_MS }) };
  });
  return { ...draft, steps, workload: random.chance(0.5) ? NO_WORKLOAD : draft.workload };
}

function wideningsOf(draft: Draft): Edit[][] {
  return [
    // More operations meet the moment, or those of one workload get all the clients.
    draft.load === 'steady' ? [] : [{ load: 'steady' }],
    soleWorkloads(draft),
    [inAllSteps(draft, (step) => [lasting(step, 2)])],
    inEachStep(draft, (step) => [4, 2, 1 / 2, 1 / 4].map((factor) => lasting(step, factor))),
    inEachStep(draft, atOtherPoints),
    withAMessageInFlight(draft),
    [...withoutOneStep(draft), ...inEachStep(draft, withoutOneFault)],
    withoutAnEnd(draft),
    inEachStep(draft, (step) => (step.when.kind === 'message' ? [{ ...step, times: 2 * step.times }] : [])),
  ];
}

function lasting(step: Step, factor: number): Step {
  const inject = step.inject.map((fault) => scaled(fault, factor));
  return { ...scaled(step, factor), when: scaled(step.when, factor), inject };
}

/** What is in flight at a time is luck. So a timed step also waits for a message, and the step before it keeps the time. */
function withAMessageInFlight({ steps }: Draft): Edit[] {
  return steps.flatMap((step, place) => {
    if (step?.when.kind !== 'after' || step.times > 1) return [];
    const before = steps.slice(0, place).findLastIndex(Boolean);
    const earlier = steps[before];
    const wait = earlier && { [before]: { ...earlier, lingerMs: (earlier.lingerMs ?? 0) + step.when.ms } };
    return ARRIVALS.map((when) => ({ steps: { ...wait, [place]: { ...step, when } } }));
  });
}

/** Earlier or later on the same message's way. */
function atOtherPoints(step: Step): Step[] {
  const { when } = step;
  // Elsewhere a delay may need a stronger fault model.
  if (when.kind !== 'message' || step.inject.some(({ kind }) => kind === 'delay')) return [];
  const place = TRIGGER_POINTS.indexOf(when.at);
  const first = place - (place % POINTS_OF_A_MESSAGE);
  const points = TRIGGER_POINTS.slice(first, first + POINTS_OF_A_MESSAGE).filter((at) => at !== when.at);
  return points.map((at) => ({ ...step, when: { ...when, at } }));
}
