import { dirname, relative, resolve } from 'node:path';
import { runReplay } from '../campaign/replaying.ts';
import type { Replay } from '../campaign/replaying.ts';
import { chooseWorkloads } from '../campaign/workloads.ts';
import { readYamlFile } from '../compose/read-file.ts';
import { readReplaySettings } from '../model/sequence-file.ts';
import type { ReplayResult } from '../report/events.ts';
import type { ClusterOptions } from './options.ts';
import { launch, prepare, randomSeed } from './prepare.ts';

export interface ReplayOptions extends ClusterOptions {
  /** A finding file. Its Compose files and runtime serve unless others are given. */
  readonly file: string;
  /** Exactly this many rounds. Unless given, the finding is tried until it shows, ten times at most. */
  readonly times?: number;
}

/** Runs a finding again. */
export async function replay(options: ReplayOptions): Promise<ReplayResult> {
  const { times, onEvent } = options;
  const file = readYamlFile(options.file);
  const saved = readReplaySettings(file);
  const savedCompose = saved.compose?.map((path) => relative('.', resolve(dirname(options.file), path)));
  const prepared = await prepare(
    { ...options, compose: options.compose ?? savedCompose, runtime: options.runtime ?? saved.runtime },
    file,
  );
  const [workload] = chooseWorkloads(prepared.cluster, saved.workload);
  const exercise = { sequence: prepared.sequence, workload, seed: saved.seed ?? randomSeed() };

  const onRound: Replay['onRound'] = (round, out) => onEvent?.({ kind: 'result', ...round, out });
  const result = await launch(prepared, { seed: exercise.seed }, async (harness, folder) => ({
    ...(await runReplay(harness, { exercise, seen: saved.seen, times, onRound }, folder)),
    out: folder.path,
  }));
  onEvent?.({ kind: 'replay', ...result });
  return result;
}
