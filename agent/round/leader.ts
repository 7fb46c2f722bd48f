import type { InjectionStatus } from '../../model/sequence/injection.ts';
import { visibilityOf } from '../../protocols/roles.ts';
import type { Session } from '../session.ts';
import { until } from '../until.ts';

/**
 * Gives a cluster whose messages may not show roles the time to tell its leader in some way. Resolves to true only if it
 * has formed and has told none, with no fault to blame for that.
 */
export async function isLeaderUntold({ plan, target, proxy, deadlines, signal }: Session): Promise<boolean> {
  if (visibilityOf(target.codec) === 'shown') return false;
  const isTold = (): boolean => proxy.roles.leader !== undefined;
  const hasFormed = (): boolean => plan.members.every(({ node }) => proxy.hasSeen(node));
  if (!(await until(() => isTold() || hasFormed(), deadlines.startMs, signal))) return false;
  if (await until(isTold, deadlines.requiredStepMs, signal)) return false;
  return proxy.roles.takesReports && !proxy.injections.statuses.some(isDisturbing);
}

function isDisturbing({ state, faults, steps }: InjectionStatus): boolean {
  const isMidStep = steps.some(({ fired, times = fired }) => fired > 0 && fired < times);
  return state === 'in-force' || (state === 'waiting' && (faults.length > 0 || isMidStep));
}
