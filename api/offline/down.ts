import { resolve } from 'node:path';
import { until } from '../../agent/until.ts';
import { findRuns, removeLeftovers } from '../../runtime/host/leftovers.ts';
import { isAlive, isOnThisMachine, type Owner } from '../../runtime/host/workspace.ts';
import { EnvironmentError, messageOf } from '../../model/errors.ts';
import type { DownResult } from '../../report/events.ts';
import { withDefaults, type CommonOptions } from '../options.ts';

const STOP_DEADLINE_MS = 60_000;

export interface DownOptions extends CommonOptions {
  /** Picks one run by its folder, and stops it first if it is live. */
  readonly out?: string;
}

/** Removes what dead runs left. Results are never removed. */
export async function down(options: DownOptions = {}): Promise<DownResult> {
  const { out, onEvent } = options;
  const { logger, signal } = withDefaults(options);
  const runs = (await findRuns()).filter(
    (run) => isOnThisMachine(run) && (out === undefined || run.out === resolve(out)),
  );
  const result = { removed: [] as string[], live: [] as string[] };
  const failures: string[] = [];
  for (const run of runs) {
    if (out !== undefined && isAlive(run)) await stop(run, signal);
    if (isAlive(run)) {
      result.live.push(run.out);
    } else {
      // One run that cannot be removed must not keep the others there.
      await removeLeftovers(run, logger).then(
        () => result.removed.push(run.out),
        (error: unknown) => failures.push(`cannot remove the run of ${run.out}: ${messageOf(error)}`),
      );
    }
  }
  if (failures.length > 0) throw new EnvironmentError(failures.join('\n'));
  onEvent?.({ kind: 'down', ...result });
  return result;
}

async function stop(run: Owner, signal: AbortSignal): Promise<void> {
  process.kill(run.pid, 'SIGTERM');
  if (!(await until(() => !isAlive(run), STOP_DEADLINE_MS, signal))) {
    throw new EnvironmentError(
      `the run of ${run.out} does not stop. To mend this: kill -9 ${run.pid}, then conan-proxy down`,
    );
  }
}
