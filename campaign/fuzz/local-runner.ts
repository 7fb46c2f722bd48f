import assert from 'node:assert';
import type { RoundSpec } from '../../agent/protocol.ts';
import { until } from '../../agent/until.ts';
import type { Cluster } from '../../deployment/deployment.ts';
import { CoverageWatch } from '../../fuzzer/coverage.ts';
import { aborted, allEnded, forward } from '../../model/abort.ts';
import { messageOf } from '../../model/errors.ts';
import type { MachineReading } from '../../model/machine.ts';
import { Harness } from '../round/harness.ts';
import { runRound, type RoundOptions } from '../round/round.ts';
import { JobLimit } from './job-limit.ts';
import type { RoundOutput, Runner } from './runner.ts';

/** Each is a cluster with a network of its own. */
export const MOST_JOBS = 64;

/** Runs rounds side by side on this machine, each on a cluster of its own. */
export class LocalRunner implements Runner {
  readonly cluster: Cluster;
  readonly #harnesses: Harness[] = [];
  readonly #idle: Harness[] = [];
  /** Of each harness beyond the first, from when it is asked for until it has been removed. */
  readonly #lifetimes: Promise<void>[] = [];
  readonly #failure = new AbortController();
  readonly #closing = new AbortController();
  /** Absent where the number of jobs was given. */
  readonly #limit: JobLimit | undefined;

  private constructor(
    private readonly first: Harness,
    jobs: number | undefined,
  ) {
    this.cluster = first.options.cluster;
    this.#limit = jobs === undefined ? new JobLimit(MOST_JOBS) : undefined;
    this.#admit(first);
  }

  /** Adds harnesses like the first, and removes them after `use`. Without `jobs`, as many as the machine can bear. */
  static async with<Result>(
    first: Harness,
    jobs: number | undefined,
    use: (runner: Runner) => Promise<Result>,
  ): Promise<Result> {
    const runner = new LocalRunner(first, jobs);
    try {
      await allEnded(Array.from({ length: (jobs ?? 1) - 1 }, () => runner.#open()));
      return await use(runner);
    } finally {
      runner.#closing.abort();
      await Promise.allSettled(runner.#lifetimes);
    }
  }

  get concurrency(): number {
    return Math.min(this.#harnesses.length, this.#limit?.jobs ?? Infinity);
  }

  get failure(): AbortSignal {
    return this.#failure.signal;
  }

  get isOver(): boolean {
    return this.#harnesses.some(({ isOver }) => isOver);
  }

  whyNoFileLayer(): Promise<string | undefined> {
    return this.first.testbed.whyNoFileLayer();
  }

  async run(spec: RoundSpec, path: string): Promise<RoundOutput> {
    const harness = await until(() => this.#takeIdle(), Infinity);
    assert(harness);
    const coverage = new CoverageWatch();
    const backOffs = this.#limit?.backOffs ?? 0;
    let machine: MachineReading | undefined;
    const options: RoundOptions = {
      isTrial: true,
      onTrace: (records) => records.forEach((record) => coverage.add(record)),
      onMachine: (reading) => (machine = reading),
    };
    const result = await runRound(harness, spec, path, options).finally(() => this.#idle.push(harness));
    const isUnknown = result.verdict === 'unknown';
    this.#limit?.note({ isUnknown, machine, backOffs });
    this.#grow();
    return { result, coverage: (isUnknown ? new CoverageWatch() : coverage).finish() };
  }

  /** The one that was used last, whose code is the warmest. */
  #takeIdle(): Harness | undefined {
    return this.#harnesses.length - this.#idle.length < this.concurrency ? this.#idle.pop() : undefined;
  }

  #grow(): void {
    const limit = this.#limit;
    while (limit && this.#lifetimes.length + 1 < limit.jobs && !this.isOver) {
      this.#open().catch((error: unknown) => {
        if (this.isOver) return;
        limit.capAt(this.#harnesses.length);
        this.first.warnOnce(`no more clusters are run side by side, since one could not be set up: ${messageOf(error)}`);
      });
    }
  }

  /** Resolves once one more harness takes rounds. */
  #open(): Promise<void> {
    const { options } = this.first;
    // The first has said what runs.
    const logger = options.logger.child({}, { level: options.logger.isLevelEnabled('warn') ? 'warn' : 'silent' });
    return new Promise((resolve, reject) => {
      const lifetime = Harness.with({ ...options, logger }, (harness) => {
        this.#admit(harness);
        resolve();
        return aborted(this.#closing.signal);
      });
      this.#lifetimes.push(lifetime.catch(reject));
    });
  }

  #admit(harness: Harness): void {
    forward(harness.failure, this.#failure);
    this.#harnesses.push(harness);
    this.#idle.push(harness);
  }
}
