import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { missedDeadline } from '../../checker/judge.ts';
import type { RoundSpec } from '../../agent/protocol.ts';
import { conclude } from './conclusion.ts';
import type { Result } from './conclusion.ts';
import type { Harness } from './harness.ts';
import { live } from './cluster-run.ts';
import type { ClusterRun, Script } from './cluster-run.ts';
import { CONTROL_FOLDER } from '../store/run-folder.ts';

interface RoundOptions {
  /** Set where a search wrote the sequence. Nobody asked for its steps, so they need not fire. */
  readonly isTrial?: boolean;
}

/** A fresh cluster, a committed write, the workload while the sequence fires, healing, quiet, and the verdict. */
export async function runRound(
  harness: Harness,
  spec: RoundSpec,
  path: string,
  { isTrial = false }: RoundOptions = {},
): Promise<Result> {
  const life = await play(harness, spec, path, isTrial);
  const steps = life.observations.steps?.map((step) => (isTrial ? { ...step, optional: true } : step));
  const observations = { ...life.observations, steps };
  const { recovery, hadFaults } = observations;
  if (!recovery || !hadFaults || !missedDeadline(observations)) return conclude({ ...life, observations });

  const starvation = recovery.starvation ?? (await runControl(harness, spec, join(path, CONTROL_FOLDER)));
  return conclude({ ...life, observations: { ...observations, recovery: { ...recovery, starvation } } });
}

/** A missed deadline is the faults' doing only if the same round meets it without them. Says why, if that is not shown. */
async function runControl(harness: Harness, spec: RoundSpec, path: string): Promise<string | undefined> {
  const { verdict, reason, findings } = conclude(await play(harness, { ...spec, sequence: [] }, path));
  if (verdict !== 'pass') {
    return `a control round with no faults did not pass either (${reason ?? findings[0]?.summary})`;
  }
  rmSync(path, { recursive: true });
  return undefined;
}

function play(harness: Harness, spec: RoundSpec, path: string, isTrial = false): Promise<ClusterRun> {
  let isReady = false;
  const script: Script = {
    sequence: spec.sequence,
    hasStarted: () => isReady,
    endsAtCrash: true,
    async drive(start, signal) {
      await start();
      // A peer that bypasses the proxy may be why the cluster never gets ready, or may join only later.
      const checkForUnproxiedPeers = (): unknown => signal.aborted || harness.checkForUnproxiedPeers();
      await harness.agent.awaitReady(spec).finally(checkForUnproxiedPeers);
      signal.throwIfAborted();
      isReady = true;
      return harness.agent.exercise(spec.sequence, isTrial).finally(checkForUnproxiedPeers);
    },
  };
  return live(harness, path, script, harness.options.signal);
}
