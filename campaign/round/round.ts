import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { RoundSpec } from '../../agent/protocol.ts';
import { missedDeadline } from '../../checker/judge.ts';
import type { MachineReading } from '../../model/machine.ts';
import { workloadsOf } from '../../targets/target.ts';
import { checkLeaderIsTold } from '../roles.ts';
import { CONTROL_FOLDER } from '../store/run-folder.ts';
import { ClusterRun, type ClusterRunOptions } from './cluster-run.ts';
import { conclude, type Result } from './conclusion.ts';
import type { Harness } from './harness.ts';
import type { RunRecord } from './run-record.ts';

export interface RoundOptions extends Pick<ClusterRunOptions, 'onTrace' | 'onMachine'> {
  /** Set where a search wrote the sequence. Nobody asked for its steps, so they need not fire. */
  readonly isTrial?: boolean;
  /** Gets readings of the machine from the moment that the cluster serves. */
  readonly onServing?: (reading: MachineReading) => void;
  readonly onHealed?: () => void;
}

/** One round on a fresh cluster: start, await ready, disturb, heal, settle, judge. Its files go to `path`. */
export async function runRound(
  harness: Harness,
  spec: RoundSpec,
  path: string,
  { isTrial = false, onServing, onHealed, ...listeners }: RoundOptions = {},
): Promise<Result> {
  const { cluster, signal } = harness.options;
  const run = new ClusterRun(harness, path, {
    sequence: spec.sequence,
    endsAtCrash: true,
    interrupt: signal,
    ...listeners,
  });
  const record = await run.drive(async (agent) => {
    await run.start();
    await agent.awaitReady(spec);
    if (onServing) run.watchMachine(onServing);
    await harness.checkForUnproxiedPeers();
    for (const { name } of cluster.members) run.started.add(name);
    await checkLeaderIsTold(spec.sequence, cluster, async () => (await agent.isLeaderUntold()) && !isTrial);
    // A cluster in use was set up long ago, and what it wrote then is on the disk whether or not it synced that.
    await harness.testbed.syncFiles();
    await agent.disturb(spec.sequence, isTrial);
    await agent.heal();
    onHealed?.();
    return agent.settle();
  });
  const controlled = await withControlRound(record, harness, spec);
  return conclude(isTrial ? withOptionalSteps(controlled) : controlled, workloadsOf(cluster.target));
}

/** A missed deadline is the faults' doing only if the same round meets it without them. */
async function withControlRound(record: RunRecord, harness: Harness, spec: RoundSpec): Promise<RunRecord> {
  const { observations, folder } = record;
  const { recovery, hadFaults } = observations;
  if (!recovery || recovery.starvation || !hadFaults || !missedDeadline(observations)) return record;

  const path = join(folder.path, CONTROL_FOLDER);
  const { verdict, reason, findings } = await runRound(harness, { ...spec, sequence: [] }, path);
  if (verdict === 'pass') {
    rmSync(path, { recursive: true });
    return record;
  }
  const starvation = `a control round with no faults did not pass either (${reason ?? findings[0]?.summary})`;
  return { ...record, observations: { ...observations, recovery: { ...recovery, starvation } } };
}

function withOptionalSteps(record: RunRecord): RunRecord {
  const steps = record.observations.steps?.map((step) => ({ ...step, optional: true }));
  return { ...record, observations: { ...record.observations, steps } };
}
