import assert from 'node:assert';
import type { RoundSpec } from '../../agent/protocol.ts';
import { deadlinesFor } from '../../agent/round/deadlines.ts';
import { until } from '../../agent/until.ts';
import type { Cluster } from '../../deployment/deployment.ts';
import { CoverageWatch } from '../../fuzzer/coverage/coverage.ts';
import { allEnded } from '../../model/abort.ts';
import { messageOf } from '../../model/errors.ts';
import type { MachineReading } from '../../model/machine.ts';
import type { Harness } from '../round/harness.ts';
import { runRound, type RoundOptions } from '../round/round.ts';
import { HarnessPool } from './harness-pool.ts';
import { JobLimit } from './job-limit.ts';
import type { RoundOutput, Runner } from './runner.ts';

/** Each is a cluster with a network of its own. */
export const MOST_JOBS = 64;

/** Of the longest time that a healed cluster may get. Nearly all recover within this. */
const USUAL_RECOVERY_SHARE = 1 / 5;

export interface Jobs {
  /** As many as the machine can bear, unless given. */
  readonly count: number | undefined;
  readonly mayShareAgents: boolean;
}

/** Runs rounds side by side on this machine, each on a cluster of its own. */
export class LocalRunner implements Runner {
  readonly cluster: Cluster;
  readonly #pool: HarnessPool;
  /** Absent where the number of jobs was given. */
  readonly #limit: JobLimit | undefined;
  /** Those on which a cluster has served. Until then, a slow starter has yet to take its memory. */
  readonly #proven = new Set<Harness>();

  private constructor(
    private readonly first: Harness,
    { count, mayShareAgents }: Jobs,
  ) {
    this.cluster = first.options.cluster;
    this.#pool = new HarnessPool(first, mayShareAgents);
    this.#limit = count === undefined ? new JobLimit(MOST_JOBS) : undefined;
  }

  /** Adds harnesses like the first, and removes them after `use`. */
  static async with<Result>(
    first: Harness,
    jobs: Jobs,
    use: (runner: Runner) => Promise<Result>,
  ): Promise<Result> {
    const runner = new LocalRunner(first, jobs);
    try {
      await allEnded(Array.from({ length: (jobs.count ?? 1) - 1 }, () => runner.#pool.add()));
      return await use(runner);
    } finally {
      await runner.#pool.close();
    }
  }

  get concurrency(): number {
    return Math.min(this.#pool.all.length, this.#limit?.allowed ?? Infinity);
  }

  get failure(): AbortSignal {
    return this.#pool.failure;
  }

  get isOver(): boolean {
    return this.first.isOver || this.failure.aborted;
  }

  whyNoFileLayer(): Promise<string | undefined> {
    return this.first.testbed.whyNoFileLayer();
  }

  async run(spec: RoundSpec, path: string): Promise<RoundOutput> {
    const { all, idle } = this.#pool;
    // A worker is handed rounds that it asked for before the limit fell.
    const harness = await until(() => all.length - idle.length < this.concurrency && idle.pop(), Infinity);
    assert(harness);
    const coverage = new CoverageWatch();
    const backOffs = this.#limit?.backOffs ?? 0;
    let machine: MachineReading | undefined;
    let noteEnd: (() => void) | undefined;
    const usualMs = USUAL_RECOVERY_SHARE * deadlinesFor(this.cluster.timeouts, this.cluster.target).joinMs;
    const options: RoundOptions = {
      isTrial: true,
      onTrace: (records) => records.forEach((record) => coverage.add(record)),
      onServing: this.#limit && ((reading) => this.#noteServing(harness, reading)),
      onMachine: (reading) => (machine = reading),
      onHealed: () => (noteEnd = this.#limit?.expectRecoveryIn(usualMs)),
    };
    const result = await runRound(harness, spec, path, options).finally(() => {
      noteEnd?.();
      idle.push(harness);
    });
    const isUnknown = result.verdict === 'unknown';
    this.#limit?.note({ isUnknown, machine, backOffs, others: all.length - idle.length });
    this.#grow();
    return { result, coverage: (isUnknown ? new CoverageWatch() : coverage).finish(result.steps) };
  }

  #noteServing(harness: Harness, machine: MachineReading): void {
    const { idle } = this.#pool;
    const running = [...this.#proven.add(harness)].filter((each) => !idle.includes(each));
    this.#limit?.noteEarly(machine, running.length);
    this.#grow();
  }

  #grow(): void {
    const limit = this.#limit;
    while (limit && this.#pool.asked < limit.jobs && !this.isOver) {
      this.#pool.add().catch((error: unknown) => {
        if (this.isOver) return;
        limit.capAt(this.#pool.all.length);
        this.first.warnOnce(`no further cluster could be set up: ${messageOf(error)}`);
      });
    }
  }
}
