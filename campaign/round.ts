import type { Exercise } from './agent/protocol.ts';
import type { Harness } from './harness.ts';
import { live } from './life.ts';
import type { Result, Script } from './life.ts';

/** A fresh cluster, a committed write, the workload while the sequence fires, healing, quiet, and the verdict. */
export function runRound(harness: Harness, exercise: Exercise, path: string): Promise<Result> {
  let isReady = false;
  const script: Script = {
    sequence: exercise.sequence,
    hasStarted: () => isReady,
    endsAtCrash: true,
    async drive(start, signal) {
      await start();
      await harness.agent.awaitReady(exercise);
      signal.throwIfAborted();
      isReady = true;
      return harness.agent.exercise(exercise.sequence);
    },
  };
  return live(harness, path, script, harness.options.signal);
}
