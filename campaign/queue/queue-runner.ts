import { mkdirSync } from 'node:fs';
import { Queue, QueueEvents } from 'bullmq';
import type { Redis } from 'ioredis';
import type { Logger } from 'pino';
import type { Cluster } from '../../deployment/deployment.ts';
import { unlessAborted } from '../../model/abort.ts';
import { sumOfBases } from '../../model/records/basis.ts';
import { messageOf } from '../../model/errors.ts';
import type { RoundSpec } from '../../agent/protocol.ts';
import type { RoundOutput, Runner } from '../fuzz/runner.ts';
import { takeAnswer, UNCLAIMED_SECONDS } from './answers.ts';
import { queueNameOf, readAnswer, writeJob } from './messages.ts';
import { connectRedis } from './redis.ts';

const COUNT_WORKERS_MS = 1000;

/** A campaign reads the queue's events from the oldest, so few are kept. */
const MOST_EVENTS_KEPT = 1000;
const UNCLAIMED = { age: UNCLAIMED_SECONDS };

export interface QueueSettings {
  readonly url: string;
  readonly cluster: Cluster;
  readonly logger: Logger;
  readonly signal: AbortSignal;
}

/** Hands rounds to workers. A round whose worker dies goes to another, and only one answer to it is ever taken. */
export class QueueRunner implements Runner {
  readonly cluster: Cluster;
  #workers: number | undefined;

  private constructor(
    private readonly settings: QueueSettings,
    private readonly connection: Redis,
    private readonly queue: Queue,
    private readonly events: QueueEvents,
    readonly failure: AbortSignal,
    private readonly ending: AbortSignal,
  ) {
    this.cluster = settings.cluster;
  }

  static async with<Result>(
    settings: QueueSettings,
    use: (runner: Runner) => Promise<Result>,
  ): Promise<Result> {
    const failure = new AbortController();
    const connection = await connectRedis(settings.url, (error) => failure.abort(error));
    const ending = AbortSignal.any([settings.signal, failure.signal]);
    const name = queueNameOf(settings.cluster);
    const queue = new Queue(name, { connection, streams: { events: { maxLen: MOST_EVENTS_KEPT } } });
    // QueueEvents reports ready before it starts reading, so from the newest event on it could miss a quick answer.
    const events = new QueueEvents(name, { connection, lastEventId: '0' });
    // The connection itself reports a loss that lasts.
    queue.on('error', ignore);
    events.on('error', ignore);
    const runner = new QueueRunner(settings, connection, queue, events, failure.signal, ending);
    const timer = setInterval(() => void runner.#countWorkers(), COUNT_WORKERS_MS);
    try {
      await unlessAborted(Promise.all([events.waitUntilReady(), runner.#countWorkers()]), failure.signal);
      return await use(runner);
    } finally {
      clearInterval(timer);
      await Promise.allSettled([events.close(), queue.close()]);
      connection.disconnect();
    }
  }

  /** With no worker one round waits in the queue. */
  get concurrency(): number {
    return Math.max(1, this.#workers ?? 0);
  }

  get isOver(): boolean {
    return this.ending.aborted;
  }

  async run(spec: RoundSpec, path: string): Promise<RoundOutput> {
    const began = performance.now();
    try {
      const options = { removeOnComplete: UNCLAIMED, removeOnFail: UNCLAIMED };
      const job = await unlessAborted(
        this.queue.add('round', writeJob(spec, this.cluster), options),
        this.ending,
      );
      const answering = job.waitUntilFinished(this.events).then(() => takeAnswer(this.connection, job));
      const answer = unlessAborted(answering, this.ending);
      // A job that a worker still has cannot be removed, and expires instead.
      const remove = (): Promise<void> => unlessAborted(job.remove(), this.failure).catch(ignore);
      return await readAnswer(await answer.finally(remove), path);
    } catch (error) {
      mkdirSync(path, { recursive: true });
      const cause = this.isOver ? messageOf(error) : `no worker could run it: ${messageOf(error)}`;
      return notRun(this.settings.signal.aborted ? 'interrupted' : cause, performance.now() - began);
    }
  }

  async #countWorkers(): Promise<void> {
    const workers = await this.queue.getWorkersCount().catch(() => this.#workers);
    if (workers === this.#workers) return;
    this.#workers = workers;
    this.settings.logger.info(
      workers
        ? `${workers} worker(s) on ${this.queue.name}`
        : `waiting for a worker on ${this.queue.name}: run "conan-proxy worker" with the same --queue, Compose files, variables, --fast and --proxy-clients`,
    );
  }
}

function ignore(): void {}

function notRun(reason: string, durationMs: number): RoundOutput {
  const tally = { steps: [], touchedNothing: [], stateChanges: {}, messages: 0, unread: 0 };
  return {
    result: {
      verdict: 'unknown',
      reason,
      findings: [],
      doubts: [],
      basis: sumOfBases([]),
      refusing: [],
      ...tally,
      durationMs: Math.round(durationMs),
    },
    coverage: { states: [], traffic: [] },
  };
}
