import { checkQueueUrl } from '../campaign/queue/redis.ts';
import { serveQueue } from '../campaign/queue/worker.ts';
import { LocalRunner } from '../campaign/runner.ts';
import type { ClusterOptions } from './options.ts';
import { launch, prepare } from './prepare.ts';

export interface WorkerOptions extends ClusterOptions {
  /** The address of a Redis server, such as `redis://host:6379`. */
  readonly queue: string;
  /** How many clusters run side by side; one unless given. */
  readonly jobs?: number;
}

/** Runs the rounds that campaigns on the same cluster put in a queue, until the signal aborts. */
export async function worker(options: WorkerOptions): Promise<{ rounds: number }> {
  const { queue: url, jobs = 1 } = options;
  checkQueueUrl(url);
  return launch(await prepare(options), {}, (harness, folder) =>
    LocalRunner.with([harness], jobs, async (runner) => ({
      rounds: await serveQueue(runner, folder, { ...harness.options, url }),
    })),
  );
}
