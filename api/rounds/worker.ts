import { withDefaults, type ClusterOptions } from '../options.ts';
import { prepare } from '../prepare.ts';
import { checkQueueUrl, withRunner } from './runners.ts';

export interface WorkerOptions extends ClusterOptions {
  /** The address of a Redis server, such as `redis://host:6379`. */
  readonly queue: string;
  /** How many clusters run side by side; as many as the machine can bear unless given. */
  readonly jobs?: number;
}

/** Runs the rounds that campaigns on the same cluster put in a queue, until the signal aborts. */
export async function worker(options: WorkerOptions): Promise<{ rounds: number }> {
  const { queue: url, jobs } = options;
  const { logger, signal } = withDefaults(options);
  checkQueueUrl(url);
  const { serveQueue } = await import('../../campaign/queue/worker.ts');
  return withRunner(await prepare({ ...options, prefersFast: true }), { jobs }, async (runner, folder) => ({
    rounds: await serveQueue(runner, folder, { url, logger, signal }),
  }));
}
