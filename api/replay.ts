import { dirname, join, relative, resolve } from 'node:path';
import { roundName } from '../campaign/fuzzing.ts';
import type { Result } from '../campaign/life.ts';
import { runRound } from '../campaign/round.ts';
import { chooseWorkloads } from '../campaign/workloads.ts';
import { readYamlFile } from '../compose/read-file.ts';
import { readReplaySettings } from '../model/sequence-file.ts';
import type { ReplaySettings } from '../model/sequence-file.ts';
import type { ReplayResult } from '../report/events.ts';
import type { ClusterOptions } from './options.ts';
import { launch, prepare, randomSeed } from './prepare.ts';

export interface ReplayOptions extends ClusterOptions {
  /** A finding file. Its Compose files and runtime serve unless others are given. */
  readonly file: string;
  readonly times?: number;
}

/** Runs a finding again. One round fills the run folder as `run` does; several get a folder each. */
export async function replay(options: ReplayOptions): Promise<ReplayResult> {
  const { times = 1, onEvent } = options;
  const file = readYamlFile(options.file);
  const saved = readReplaySettings(file);
  const savedCompose = saved.compose?.map((path) => relative('.', resolve(dirname(options.file), path)));
  const prepared = await prepare(
    { ...options, compose: options.compose ?? savedCompose, runtime: options.runtime ?? saved.runtime },
    file,
  );
  const [workload] = chooseWorkloads(prepared.cluster, saved.workload);
  const exercise = { sequence: prepared.sequence, workload, seed: saved.seed ?? randomSeed() };

  const result = await launch(prepared, { seed: exercise.seed }, async (harness, folder) => {
    const rounds: Result[] = [];
    while (rounds.length < times && !harness.options.signal.aborted && !harness.failure.aborted) {
      const out = times === 1 ? folder.path : join(folder.path, 'rounds', roundName(rounds.length + 1));
      const round = await runRound(harness, exercise, out);
      rounds.push(round);
      onEvent?.({ kind: 'result', ...round, out });
    }
    const summary = summarise(rounds, saved);
    if (times > 1) folder.writeResult({ ...summary, findings: rounds.flatMap(({ findings }) => findings) });
    return { ...summary, out: folder.path };
  });
  onEvent?.({ kind: 'replay', ...result });
  return result;
}

function summarise(rounds: readonly Result[], { seen }: ReplaySettings): Omit<ReplayResult, 'out'> {
  const judged = rounds.filter(({ verdict }) => verdict !== 'unknown');
  const failed = rounds.filter(({ verdict }) => verdict === 'fail');
  const reproduced = failed.filter(({ findings }) =>
    findings.some(
      ({ oracle, check }) =>
        seen?.some((before) => before.oracle === oracle && before.check === check) ?? true,
    ),
  );
  const verdict = failed.length > 0 ? 'fail' : judged.length > 0 ? 'pass' : 'unknown';
  return { verdict, rounds: rounds.length, judged: judged.length, reproduced: reproduced.length };
}
