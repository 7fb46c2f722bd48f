import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { missedDeadline } from '../../checker/judge.ts';
import type { Exercise } from '../../agent/protocol.ts';
import { conclude } from './conclusion.ts';
import type { Result } from './conclusion.ts';
import type { Harness } from './harness.ts';
import { live } from './cluster-run.ts';
import type { Life, Script } from './cluster-run.ts';
import { CONTROL_FOLDER } from '../store/run-folder.ts';

interface RoundOptions {
  /** Set where a search wrote the sequence. Nobody asked for its steps, so they need not fire. */
  readonly isTrial?: boolean;
}

/** A fresh cluster, a committed write, the workload while the sequence fires, healing, quiet, and the verdict. */
export async function runRound(
  harness: Harness,
  exercise: Exercise,
  path: string,
  { isTrial = false }: RoundOptions = {},
): Promise<Result> {
  const life = await play(harness, exercise, path, isTrial);
  const steps = life.observations.steps?.map((step) => (isTrial ? { ...step, optional: true } : step));
  const observations = { ...life.observations, steps };
  const { aftermath, hadFaults } = observations;
  if (!aftermath || !hadFaults || !missedDeadline(observations)) return conclude({ ...life, observations });

  const starvation =
    aftermath.starvation ?? (await runControl(harness, exercise, join(path, CONTROL_FOLDER)));
  return conclude({ ...life, observations: { ...observations, aftermath: { ...aftermath, starvation } } });
}

/** A missed deadline is the faults' doing only if the same round meets it without them. Says why, if that is not shown. */
async function runControl(harness: Harness, exercise: Exercise, path: string): Promise<string | undefined> {
  const { verdict, reason, findings } = conclude(await play(harness, { ...exercise, sequence: [] }, path));
  if (verdict !== 'pass') {
    return `a control round with no faults did not pass either (${reason ?? findings[0]?.summary})`;
  }
  rmSync(path, { recursive: true });
  return undefined;
}

function play(harness: Harness, exercise: Exercise, path: string, isTrial = false): Promise<Life> {
  let isReady = false;
  const script: Script = {
    sequence: exercise.sequence,
    hasStarted: () => isReady,
    endsAtCrash: true,
    async drive(start, signal) {
      await start();
      // A peer that bypasses the proxy may be why the cluster never gets ready, or may join only later.
      const checkForStrangers = (): unknown => signal.aborted || harness.checkForStrangers();
      await harness.agent.awaitReady(exercise).finally(checkForStrangers);
      signal.throwIfAborted();
      isReady = true;
      return harness.agent.exercise(exercise.sequence, isTrial).finally(checkForStrangers);
    },
  };
  return live(harness, path, script, harness.options.signal);
}
