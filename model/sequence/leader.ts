import { isRole, referencesOf } from './node-reference.ts';
import type { Step } from './sequence.ts';

/** The state changes of any protocol that has a leader, whatever tells of them. */
export const LEADER_EVENTS: readonly string[] = ['leader', 'step-down'];

/** The first word of a step that means nothing unless the leader is known: a role, a trigger point or an event. */
export function leaderWordIn({ when, inject }: Pick<Step, 'when' | 'inject'>): string | undefined {
  if (when.kind === 'message' && when.at.includes('leader')) return when.at;
  if (when.kind === 'event' && LEADER_EVENTS.includes(when.event)) return `event: ${when.event}`;
  return [when, ...inject].flatMap(referencesOf).find(isRole);
}

/** Why these steps cannot run, given why the leader is not known. Nothing if they can. */
export function leaderRefusalOf(
  steps: readonly Pick<Step, 'when' | 'inject'>[],
  leaderProblem: string | undefined,
): string | undefined {
  const word = steps.map(leaderWordIn).find(Boolean);
  return leaderProblem && word && `"${word}" needs a leader, and ${leaderProblem}`;
}
