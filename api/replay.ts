import { runReplay } from '../campaign/replaying.ts';
import type { Replay } from '../campaign/replaying.ts';
import type { ReplayResult } from '../report/events.ts';
import { launch } from './prepare.ts';
import { openFinding } from './saved-finding.ts';
import type { FindingOptions } from './saved-finding.ts';

export interface ReplayOptions extends FindingOptions {
  /** Exactly this many rounds. Unless given, the finding is tried until it shows, ten times at most. */
  readonly times?: number;
}

/** Runs a finding again. */
export async function replay(options: ReplayOptions): Promise<ReplayResult> {
  const { times, onEvent } = options;
  const { prepared, recipe } = await openFinding(options);
  const onRound: Replay['onRound'] = (round, out) => onEvent?.({ kind: 'result', ...round, out });
  const result = await launch(prepared, { seed: recipe.exercise.seed }, async (harness, folder) => ({
    ...(await runReplay(harness, { ...recipe, times, onRound }, folder)),
    out: folder.path,
  }));
  onEvent?.({ kind: 'replay', ...result });
  return result;
}
