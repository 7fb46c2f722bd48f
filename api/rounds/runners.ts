/** Where a command's rounds run. The queue's libraries are loaded only by those who name one. */
import { resolve } from 'node:path';
import type { RunFolder } from '../../campaign/store/run-folder.ts';
import { LocalRunner, MOST_JOBS } from '../../campaign/fuzz/local-runner.ts';
import type { Runner } from '../../campaign/fuzz/runner.ts';
import { Workspace } from '../../runtime/host/workspace.ts';
import { InputError } from '../../model/errors.ts';
import { withDefaults } from '../options.ts';
import { launch, withFolder, type Prepared } from '../prepare.ts';

const SHARED_OUTSIDE = 'clusters would share what x-conan.reach names; pass --jobs if they can';

interface Placement {
  readonly seed?: number;
  /** As many as the machine can bear unless given. */
  readonly jobs?: number;
  readonly queue?: string;
}

export async function withRunner<Result>(
  prepared: Prepared,
  { seed, jobs, queue: url }: Placement,
  use: (runner: Runner, folder: RunFolder) => Promise<Result>,
): Promise<Result> {
  if (url === undefined) {
    // Saved data may hold the members' addresses, and a plug-in may keep the state of one cluster in its module.
    const mayShareAgents = prepared.origin.data === undefined && !prepared.cluster.deployment.plugin;
    const count = concurrencyOf(prepared, jobs);
    return launch(prepared, { seed }, (harness, folder) =>
      LocalRunner.with(harness, { count, mayShareAgents }, (runner) => use(runner, folder)),
    );
  }
  if (jobs !== undefined) throw new InputError('--jobs: with --queue, give it to the workers instead');
  if (prepared.origin.data !== undefined) {
    throw new InputError("--queue: workers cannot start from a live cluster's data");
  }
  checkQueueUrl(url);
  const { QueueRunner } = await import('../../campaign/queue/queue-runner.ts');
  const { cluster, runtime, options } = prepared;
  const { logger, signal } = withDefaults(options);
  return withFolder(prepared, seed, (folder) =>
    // This starts nothing, but `down` and `--resume` must see that it is live.
    Workspace.with({ out: resolve(folder.path), runtime: runtime.name }, logger, async (workspace) => {
      workspace.checkAlone();
      return QueueRunner.with(cluster, { url, logger, signal }, (runner) => use(runner, folder));
    }),
  );
}

export function checkQueueUrl(url: string): void {
  if (!URL.canParse(url) || !/^rediss?:$/.test(new URL(url).protocol)) {
    throw new InputError('--queue: expected an address such as redis://host:6379');
  }
}

function concurrencyOf({ cluster, runtime, options }: Prepared, jobs?: number): number | undefined {
  if (jobs !== undefined && (!Number.isInteger(jobs) || jobs < 1 || jobs > MOST_JOBS)) {
    throw new InputError(`--jobs: expected a whole number from 1 to ${MOST_JOBS}, not ${jobs}`);
  }
  if (jobs === 1) return jobs;
  const reachesOut = jobs === undefined && (cluster.deployment.settings.reach ?? []).length > 0;
  const obstacle = runtime.whyOnlyOne(cluster) ?? (reachesOut ? SHARED_OUTSIDE : undefined);
  if (obstacle === undefined) return jobs;
  const text = `rounds run one at a time, because ${obstacle}`;
  if (jobs === undefined) options.logger?.info(text);
  else options.logger?.warn(`--jobs: ${text}`);
  return 1;
}
