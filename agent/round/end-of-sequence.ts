import type { Driver } from '../clients/driver.ts';
import type { Session } from '../session.ts';
import { until } from '../until.ts';
import { LONGEST_SEQUENCE_MS } from './deadlines.ts';

/** How things stood at one moment of a sequence. */
export interface Moment {
  readonly ms: number;
  readonly fired: string;
  /** By each driver. */
  readonly workDone: readonly number[];
}

/**
 * Waits until all steps have fired and one more unit of each driver's work has succeeded, or until the next step is overdue. An
 * optional step that is overdue is skipped instead, and in a trial or a repeated episode so is the rest of the episode.
 * A cluster that does not recover from an episode is left to be judged. Gives the last moment at which a step fired or a fault lasted.
 */
export async function awaitEndOfSequence(
  session: Session,
  drivers: readonly Driver[],
  isTrial: boolean,
): Promise<Moment> {
  const { proxy, deadlines, signal } = session;
  const injector = proxy.injections.first;
  const cursor = injector?.cursor;
  const look = (): Moment => ({
    ms: performance.now(),
    fired: proxy.fired.join(),
    workDone: drivers.map(({ workDone }) => workDone),
  });
  let last = look();
  const hasEnded = (): boolean => {
    const now = look();
    const { progress } = proxy;
    // An action that hangs must not keep a search waiting for long for what it was to bring about.
    const isInVain = isTrial && cursor?.armed !== undefined && !cursor.isTiming && !injector?.isTiming;
    if ((progress === 'busy' && !isInVain) || now.fired !== last.fired) last = now;
    const isPatient = cursor?.isHealing || injector?.isActing || (!isTrial && cursor?.isOwed);
    const isOverdue = now.ms - last.ms > (isPatient ? deadlines.requiredStepMs : deadlines.stepMs);
    const haveWorked = now.workDone.every((done, index) => done - (last.workDone[index] ?? 0) >= 1);
    if (!isOverdue) return progress === 'done' && haveWorked;
    const goesOn =
      cursor?.skipOptional() || ((isTrial || cursor?.isInRepeatedEpisode) && cursor?.skipEpisode());
    if (!goesOn) return true;
    last = { ...last, ms: now.ms };
    return false;
  };
  await until(hasEnded, LONGEST_SEQUENCE_MS, signal);
  return last;
}
