import { mkdirSync } from 'node:fs';
import { Queue, QueueEvents } from 'bullmq';
import type { Redis } from 'ioredis';
import type { Cluster } from '../../deployment/deployment.ts';
import { unlessAborted } from '../../model/abort.ts';
import { sumOfBases } from '../../model/records/basis.ts';
import { messageOf } from '../../model/errors.ts';
import type { RoundSpec } from '../../agent/protocol.ts';
import type { RoundOutput, Runner } from '../fuzz/runner.ts';
import { takeAnswer, UNCLAIMED_SECONDS } from './answers.ts';
import { queueNameOf, readAnswer, writeJob } from './messages.ts';
import { connectRedis, type QueueSettings } from './redis.ts';

const COUNT_WORKERS_MS = 1000;

/** A campaign reads the queue's events from the oldest, so few are kept. */
const MOST_EVENTS_KEPT = 1000;
const UNCLAIMED = { age: UNCLAIMED_SECONDS };

/** Hands rounds to workers. A round whose worker dies goes to another, and only one answer to it is ever taken. */
export class QueueRunner implements Runner {
  readonly #queue: Queue;
  readonly #events: QueueEvents;
  readonly #ending: AbortSignal;
  #workers: number | undefined;

  private constructor(
    readonly cluster: Cluster,
    private readonly settings: QueueSettings,
    private readonly connection: Redis,
    readonly failure: AbortSignal,
  ) {
    const name = queueNameOf(cluster);
    this.#queue = new Queue(name, { connection, streams: { events: { maxLen: MOST_EVENTS_KEPT } } });
    // QueueEvents reports ready before it starts reading, so from the newest event on it could miss a quick answer.
    this.#events = new QueueEvents(name, { connection, lastEventId: '0' });
    // The connection itself reports a loss that lasts.
    this.#queue.on('error', ignore);
    this.#events.on('error', ignore);
    this.#ending = AbortSignal.any([settings.signal, failure]);
  }

  static async with<Result>(
    cluster: Cluster,
    settings: QueueSettings,
    use: (runner: Runner) => Promise<Result>,
  ): Promise<Result> {
    const { connection, loss } = await connectRedis(settings.url);
    const runner = new QueueRunner(cluster, settings, connection, loss);
    const timer = setInterval(() => void runner.#countWorkers(), COUNT_WORKERS_MS);
    try {
      await unlessAborted(Promise.all([runner.#events.waitUntilReady(), runner.#countWorkers()]), loss);
      return await use(runner);
    } finally {
      clearInterval(timer);
      await Promise.allSettled([runner.#events.close(), runner.#queue.close()]);
      connection.disconnect();
    }
  }

  /** With no worker one round waits in the queue. */
  get concurrency(): number {
    return Math.max(1, this.#workers ?? 0);
  }

  get isOver(): boolean {
    return this.#ending.aborted;
  }

  whyNoFileLayer(): Promise<string> {
    return Promise.resolve(
      'not every worker need have the file layer; if all do, name power-loss with --only',
    );
  }

  async run(spec: RoundSpec, path: string): Promise<RoundOutput> {
    const began = performance.now();
    try {
      const options = { removeOnComplete: UNCLAIMED, removeOnFail: UNCLAIMED };
      const adding = this.#queue.add('round', writeJob(spec, this.cluster), options);
      const job = await unlessAborted(adding, this.#ending);
      const answering = job.waitUntilFinished(this.#events).then(() => takeAnswer(this.connection, job));
      const answer = unlessAborted(answering, this.#ending);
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
    const workers = await this.#queue.getWorkersCount().catch(() => this.#workers);
    if (workers === this.#workers) return;
    this.#workers = workers;
    this.settings.logger.info(
      workers
        ? `${workers} worker(s) on ${this.#queue.name}`
        : `waiting for a worker on ${this.#queue.name}: run "conan-proxy worker" with the same --queue, Compose files, variables, --fast and --proxy-clients`,
    );
  }
}

function ignore(): void {}

function notRun(reason: string, durationMs: number): RoundOutput {
  const tally = {
    steps: [],
    stoppedByDamage: [],
    touchedNothing: [],
    stateChanges: {},
    messages: 0,
    unread: 0,
  };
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
    coverage: { states: [], traffic: [], roles: 'none' },
  };
}
