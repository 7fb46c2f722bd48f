import assert from 'node:assert';
import { join } from 'node:path';
import type { Cluster } from '../../deployment/deployment.ts';
import { coverageOf, type Coverage } from '../../fuzzer/coverage.ts';
import type { TraceRecord } from '../../model/records/trace.ts';
import type { RoundSpec } from '../../agent/protocol.ts';
import type { Result } from '../round/conclusion.ts';
import { Harness } from '../round/harness.ts';
import { readLines } from '../store/read-lines.ts';
import { runRound } from '../round/round.ts';

export interface RoundOutput {
  readonly result: Result;
  readonly coverage: Coverage;
}

/** Runs a campaign's rounds, here or on other machines. */
export interface Runner {
  readonly cluster: Cluster;
  /** How many rounds it can have under way. */
  readonly concurrency: number;
  /** Aborted, with the cause, once something of ours has failed for good. */
  readonly failure: AbortSignal;
  /** After Ctrl-C, or a failure of ours, no further round can be run. */
  readonly isOver: boolean;
  /** Before any round: why one that needs the file layer may not get it, if it may not. */
  whyNoFileLayer(): Promise<string | undefined>;
  /** Leaves the round's folder at `path`, at least if it did not pass. */
  run(spec: RoundSpec, path: string): Promise<RoundOutput>;
}

/** Runs rounds side by side on this machine, each on a cluster of its own. */
export class LocalRunner implements Runner {
  readonly cluster: Cluster;
  readonly failure: AbortSignal;
  readonly #idle: Harness[];

  constructor(private readonly harnesses: readonly [Harness, ...Harness[]]) {
    this.cluster = harnesses[0].options.cluster;
    this.failure = AbortSignal.any(harnesses.map(({ failure }) => failure));
    this.#idle = [...harnesses];
  }

  /** Adds harnesses like the first until there are `concurrency`, and removes them after `use`. */
  static with<Result>(
    harnesses: readonly [Harness, ...Harness[]],
    concurrency: number,
    use: (runner: Runner) => Promise<Result>,
  ): Promise<Result> {
    if (harnesses.length >= concurrency) return use(new LocalRunner(harnesses));
    return Harness.with(harnesses[0].options, (next) =>
      LocalRunner.with([...harnesses, next], concurrency, use),
    );
  }

  get concurrency(): number {
    return this.harnesses.length;
  }

  get isOver(): boolean {
    return this.harnesses.some(({ isOver }) => isOver);
  }

  whyNoFileLayer(): Promise<string | undefined> {
    return this.harnesses[0].testbed.whyNoFileLayer();
  }

  async run(spec: RoundSpec, path: string): Promise<RoundOutput> {
    const harness = this.#idle.pop();
    assert(harness, 'more rounds are under way than there are clusters');
    const result = await runRound(harness, spec, path, { isTrial: true }).finally(() =>
      this.#idle.push(harness),
    );
    const trace: TraceRecord[] = [];
    if (result.verdict !== 'unknown') {
      await readLines(join(path, 'trace.jsonl'), (line) => trace.push(JSON.parse(line) as TraceRecord));
    }
    return { result, coverage: coverageOf(trace) };
  }
}
