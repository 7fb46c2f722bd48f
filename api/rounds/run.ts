import { requiredStepMsFor } from '../../agent/round/deadlines.ts';
import { saveRound } from '../../campaign/findings/finding-file.ts';
import { reproducerOf } from '../../campaign/findings/reproducer.ts';
import { runRound } from '../../campaign/round/round.ts';
import { chooseWorkload } from '../../campaign/workloads.ts';
import { readYamlFile } from '../../compose/read-file.ts';
import type { RunResult } from '../../report/events.ts';
import type { ClusterOptions } from '../options.ts';
import { launch, prepare, randomSeed } from '../prepare.ts';

export interface RunOptions extends ClusterOptions {
  /** A sequence file. */
  readonly faults?: string;
  readonly workload?: string;
  /** Fixes the workload's choices. */
  readonly seed?: number;
}

/** Runs one round. */
export async function run(options: RunOptions): Promise<RunResult> {
  const { faults, seed = randomSeed() } = options;
  const prepared = await prepare(options, faults === undefined ? undefined : readYamlFile(faults));
  const workload = chooseWorkload(prepared.cluster, options.workload);
  const spec = { sequence: prepared.sequence, workload, seed };
  const result = await launch(prepared, { seed }, async (harness, folder) => {
    const round = await runRound(harness, spec, folder.path);
    const reproducer = reproducerOf(spec, round, requiredStepMsFor(prepared.cluster.timeouts));
    const file = round.verdict === 'fail' ? saveRound(folder, prepared.origin, reproducer) : undefined;
    return { ...round, out: folder.path, file };
  });
  options.onEvent?.({ kind: 'result', ...result });
  return result;
}
