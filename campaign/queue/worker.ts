import { rmSync } from 'node:fs';
import { UnrecoverableError, WaitingError, Worker, type Job } from 'bullmq';
import { aborted, unlessAborted } from '../../model/abort.ts';
import { messageOf } from '../../model/errors.ts';
import type { RunFolder } from '../store/run-folder.ts';
import { CONCURRENCY_CHECK_MS, type Runner } from '../fuzz/runner.ts';
import { leaveAnswer } from './answers.ts';
import { queueNameOf, readJob, writeAnswer } from './messages.ts';
import { connectRedis, type QueueSettings } from './redis.ts';

/** A round goes to another worker once its own has been silent for this long. Judging a round can block for seconds. */
const LOCK_MS = 10_000;
const STALL_CHECK_MS = 2000;

/** A round is given up after this many workers died on it, since it may be the cause. */
const MOST_STALLS = 3;

/** Runs rounds from the queue until Ctrl-C, and returns their number. A round that it cannot finish goes back. */
export async function serveQueue(
  runner: Runner,
  folder: RunFolder,
  settings: QueueSettings,
): Promise<number> {
  const { url, logger, signal } = settings;
  const { connection, loss } = await connectRedis(url);
  const name = queueNameOf(runner.cluster);
  let [started, finished] = [0, 0];

  const runRound = async (job: Job, token?: string): Promise<void> => {
    const path = folder.pathOfRound(++started);
    try {
      const spec = readJob(job.data, runner.cluster);
      logger.info(`round ${started}: started`);
      const output = runner.isOver ? undefined : await runner.run(spec, path);
      if (!output || (runner.isOver && output.result.verdict === 'unknown')) {
        await job.moveToWait(token);
        throw new WaitingError();
      }
      logger.info(`${++finished} done; the last: ${output.result.verdict}`);
      await leaveAnswer(connection, job, await writeAnswer(output, path));
    } catch (error) {
      if (error instanceof WaitingError) throw error;
      logger.warn(`refused a job: ${messageOf(error)}`);
      throw new UnrecoverableError(messageOf(error));
    } finally {
      rmSync(path, { recursive: true, force: true });
    }
  };

  // One BullMQ worker for each cluster, since a campaign counts them to know how many rounds to hand out.
  const timing = { lockDuration: LOCK_MS, stalledInterval: STALL_CHECK_MS, maxStalledCount: MOST_STALLS };
  const workers: Worker[] = [];
  const addWorkers = (): void => {
    while (workers.length < runner.concurrency) {
      const worker = new Worker(name, runRound, { connection, ...timing });
      workers.push(worker.on('error', (error) => logger.debug(error.message)));
    }
  };
  addWorkers();
  const timer = setInterval(addWorkers, CONCURRENCY_CHECK_MS);
  logger.info(`taking rounds from ${name} until Ctrl-C`);
  await Promise.race([signal, runner.failure, loss].map(aborted));
  clearInterval(timer);
  const closed = Promise.all(workers.map((worker) => worker.close(loss.aborted)));
  await unlessAborted(closed, loss).finally(() => connection.disconnect());
  runner.failure.throwIfAborted();
  return finished;
}
