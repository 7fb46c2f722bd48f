import { join, relative, resolve } from 'node:path';
import type { RuntimeName } from '../model/cluster.ts';
import { withoutEvidence } from '../model/finding.ts';
import type { Finding } from '../model/finding.ts';
import { formatSequenceFile } from '../model/sequence-file.ts';
import type { Exercise } from './agent/protocol.ts';
import type { RunFolder } from './run-folder.ts';

export interface Origin {
  readonly composeFiles: readonly string[];
  readonly runtime: RuntimeName;
}

/** Saves all that `replay` needs, and returns the file's path. `label` tells it from the folder's other findings. */
export function saveFinding(
  folder: RunFolder,
  label: string,
  origin: Origin,
  exercise: Exercise,
  findings: readonly Finding[],
): string {
  const text = formatSequenceFile(exercise.sequence, {
    // Relative, so that a finding still replays in another checkout.
    compose: origin.composeFiles.map((file) => relative(resolve(folder.path, 'findings'), resolve(file))),
    runtime: origin.runtime,
    workload: exercise.workload,
    seed: exercise.seed,
    seen: findings.map(withoutEvidence),
  });
  return folder.write(join('findings', `${label}-${findings[0]?.check ?? 'finding'}.yml`), text);
}
