import { setTimeout as sleep } from 'node:timers/promises';
import type { Commands } from '../../deployment/settings.ts';
import { EnvironmentError } from '../../model/errors.ts';
import type { RecoveryReport, ProgramResult, ProgramRuns } from '../../model/records/observations.ts';
import { until } from '../until.ts';
import type { Deadlines } from '../round/deadlines.ts';
import type { Driver } from './driver.ts';

/** What a shell gives for a program that is missing or may not be run. */
const CANNOT_RUN = [126, 127];

/** Between one run of a program and the next, so that one which fails at once does not flood its log. */
const PAUSE_MS = 100;

export type ProgramName = Exclude<keyof Commands, 'service'>;

export interface CommandDriverParts {
  readonly commands: Commands;
  readonly run: (name: ProgramName, limitMs: number) => Promise<ProgramResult>;
  readonly deadlines: Deadlines;
  readonly signal: AbortSignal;
}

/** Drives a round with the user's own programs. */
export class CommandDriver implements Driver {
  #runs: ProgramRuns = { total: 0, succeeded: 0 };
  #isStopping = false;
  #workload: Promise<void> = Promise.resolve();

  constructor(private readonly parts: CommandDriverParts) {}

  /** The first run of the workload program after a fault may have begun before it, so a unit is two. */
  get workDone(): number {
    return this.#runs.succeeded / 2;
  }

  /** Without a `ready` program the check serves, which also shows that it can pass at all. */
  async awaitReady(): Promise<void> {
    const { commands, deadlines } = this.parts;
    const name = commands.ready ? 'ready' : 'check';
    const { status, output } = await this.#runUntilSuccess(name, deadlines.startMs);
    if (status === 0) return;
    throw new EnvironmentError(
      `the ${name} program never succeeded on the fresh cluster: ${output.at(-1) ?? 'no output'}`,
    );
  }

  start(): Promise<void> {
    this.#workload = this.#repeatWorkload();
    // A failure is reported when the round settles.
    this.#workload.catch(() => undefined);
    return Promise.resolve();
  }

  pause(): void {
    this.#isStopping = true;
  }

  async settle(workAtLastFault: number, recoveryMs: number): Promise<RecoveryReport> {
    await this.#workload;
    const recovery = await this.#examine(recoveryMs);
    if (recovery.check?.status !== 0 || this.workDone > workAtLastFault) return recovery;
    await this.#runUntilSuccess('workload', this.parts.deadlines.stepMs);
    return this.#examine(recoveryMs);
  }

  close(): Promise<void> {
    this.pause();
    return Promise.resolve();
  }

  /** A replica may trail for a while, so the check has failed only if it still fails at the deadline. */
  async #examine(recoveryMs: number): Promise<RecoveryReport> {
    const began = performance.now();
    const check = await this.#runUntilSuccess('check', recoveryMs);
    const waitedMs = Math.round(performance.now() - began);
    return { committed: true, replicas: [], waitedMs, check, runs: this.#runs };
  }

  /** A run that fails is no finding, since requests are bound to fail while faults last. */
  async #repeatWorkload(): Promise<void> {
    while (!this.#isStopping) {
      await this.#run('workload');
      await sleep(PAUSE_MS);
    }
  }

  async #runUntilSuccess(name: ProgramName, limitMs: number): Promise<ProgramResult> {
    let last: ProgramResult = { output: [] };
    const succeeds = async (): Promise<boolean> => {
      last = await this.#run(name);
      if (last.status !== 0) await sleep(PAUSE_MS);
      return last.status === 0;
    };
    await until(succeeds, limitMs, this.parts.signal);
    return last;
  }

  async #run(name: ProgramName): Promise<ProgramResult> {
    const result = await this.parts.run(name, this.parts.deadlines.startMs);
    if (CANNOT_RUN.includes(result.status ?? 0)) {
      throw new EnvironmentError(`the ${name} program cannot be run: ${result.output.at(-1) ?? ''}`);
    }
    if (name === 'workload') {
      const { total, succeeded } = this.#runs;
      this.#runs = { total: total + 1, succeeded: succeeded + Number(result.status === 0), last: result };
    }
    return result;
  }
}
