import { dirname, relative, resolve } from 'node:path';
import type { Recipe } from '../campaign/finding-file.ts';
import { chooseWorkloads } from '../campaign/workloads.ts';
import { readYamlFile } from '../compose/read-file.ts';
import { readReplaySettings } from '../model/sequence-file.ts';
import type { ClusterOptions } from './options.ts';
import { prepare, randomSeed } from './prepare.ts';
import type { Prepared } from './prepare.ts';

export interface FindingOptions extends ClusterOptions {
  /** A finding file, or a plain sequence. Its Compose files, runtime and workload serve unless others are given. */
  readonly file: string;
  readonly workload?: string;
}

export async function openFinding(options: FindingOptions): Promise<{ prepared: Prepared; recipe: Recipe }> {
  const file = readYamlFile(options.file);
  const saved = readReplaySettings(file);
  const savedCompose = saved.compose?.map((path) => relative('.', resolve(dirname(options.file), path)));
  const prepared = await prepare(
    {
      ...options,
      compose: options.compose ?? savedCompose,
      runtime: options.runtime ?? saved.runtime,
      fast: options.fast ?? saved.fast,
      data: options.data ?? (saved.data && resolve(dirname(options.file), saved.data)),
    },
    file,
  );
  const [workload] = chooseWorkloads(prepared.cluster, options.workload ?? saved.workload);
  const exercise = { sequence: prepared.sequence, workload, seed: saved.seed ?? randomSeed() };
  return { prepared, recipe: { exercise, seen: saved.seen ?? [] } };
}
