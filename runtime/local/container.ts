import assert from 'node:assert';
import type { ChildProcess } from 'node:child_process';
import { mkdir, rmdir } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Readiness } from '../../deployment/service.ts';
import { aborted, unlessAborted, withDeadline } from '../../model/abort.ts';
import { EnvironmentError } from '../../model/errors.ts';
import type { NodeOperation, OperationResult } from '../../faults/primitives.ts';
import { checkClocksSettable, setClocks, type ClockSetter } from '../clock/set-clocks.ts';
import { signalAll } from '../host/process-table.ts';
import { eachLine, exitOf, killGroup, requireProgram } from '../host/programs.ts';
import { KILLED, type Container, type NewLaunch, type Observer } from '../runtime.ts';
import { areStoppedUnder, isStopped, processesUnder, stopAllUnder } from './processes.ts';
import { relaunchedPlan, type ContainerPlan } from './container-plan.ts';
import type { Sandbox } from './sandbox.ts';

/** Docker's pause before a restart: it starts here and doubles. */
const FIRST_BACKOFF_MS = 100;
const LONGEST_BACKOFF_MS = 60_000;

/** A healthcheck is tried more often than its file says, so that a slow interval does not slow every round. */
const HEALTH_POLL_MS = 200;

const LAUNCH_POLL_MS = 5;

/** One start of a container. */
interface Run {
  readonly child: ChildProcess;
  readonly exited: Promise<number>;
  hasExited: boolean;
  /** How we first asked it to end. */
  endedBy?: 'kill' | 'shut-down';
}

/** What a container is under Docker: a process that can be started again on the same root and network. */
export class LocalContainer implements Container {
  /** As the round first started it, with the changes since. */
  #launching: ContainerPlan;
  #process: Run | undefined;
  #restarts = 0;
  #restartTimer: NodeJS.Timeout | undefined;

  constructor(
    private readonly plan: ContainerPlan,
    private readonly sandbox: Sandbox,
    private readonly observer: Observer,
  ) {
    this.#launching = plan;
  }

  /** Whether it has exited, and no restart is due. */
  get hasEnded(): boolean {
    return this.#process?.hasExited === true && !this.#restartTimer;
  }

  start(): void {
    this.#restartTimer = undefined;
    const { name } = this.plan.instance;
    const child = this.#launch(this.#launching.command, (line) => this.observer.onOutput(name, line));
    const current: Run = { child, exited: exitOf(child), hasExited: false };
    this.#process = current;
    current.exited.then(
      (status) => {
        current.hasExited = true;
        // A process that had crashed just before we killed it has still crashed.
        const isOurs = current.endedBy === 'shut-down' || (current.endedBy === 'kill' && status === KILLED);
        if (!isOurs) this.observer.onExit(name, status);
        if (!current.endedBy) this.#applyRestartPolicy(status);
      },
      (error: unknown) => this.observer.onError(error),
    );
  }

  async kill(): Promise<void> {
    clearTimeout(this.#restartTimer);
    if (!this.#process) return;
    this.#process.endedBy ??= 'kill';
    killGroup(this.#process.child);
    await this.#process.exited;
  }

  async operate(operation: NodeOperation): Promise<OperationResult> {
    const run = this.#process;
    assert(run?.child.pid !== undefined, `${this.plan.instance.name} was never started`);
    const launcher = run.child.pid;
    if (operation === 'revive') {
      if (!run.hasExited) return { processes: 0 };
      clearTimeout(this.#restartTimer);
      this.start();
      return { processes: 1 };
    }
    if (operation === 'kill' || (operation === 'shut-down' && run.hasExited)) {
      const processes = run.hasExited ? 0 : 1;
      await this.kill();
      return { processes };
    }
    if (run.hasExited || (operation === 'pause' && areStoppedUnder(launcher))) return { processes: 0 };

    const pids = operation === 'pause' ? stopAllUnder(launcher) : processesUnder(launcher);
    // The command is still being launched, or is just ending.
    if (pids.length === 0) return sleep(LAUNCH_POLL_MS).then(() => this.operate(operation));
    if (operation === 'resume') signalAll(pids, 'SIGCONT');
    const exitCode = operation === 'shut-down' ? await this.#shutDown(run, pids) : undefined;
    return { processes: pids.length, exitCode };
  }

  /** Waits for a command that is still being launched. None once it has exited. */
  async processes(): Promise<number[]> {
    while (this.#process?.child.pid !== undefined && !this.#process.hasExited) {
      const pids = processesUnder(this.#process.child.pid);
      if (pids.length > 0) return pids;
      await sleep(LAUNCH_POLL_MS);
    }
    return [];
  }

  exec(command: readonly string[], onLine: (line: string) => void, signal: AbortSignal): Promise<number> {
    // The shell gives the usual status for a program that is missing, which bubblewrap does not.
    const child = this.#launch(['/bin/sh', '-c', 'exec "$@"', 'sh', ...command], onLine);
    void aborted(signal).then(() => killGroup(child));
    return exitOf(child);
  }

  readFile(path: string): Promise<string> {
    const { inRoot, anchor } = this.plan;
    return this.sandbox.run([...inRoot, requireProgram('cat'), '--', path], anchor);
  }

  workingFolder(): Promise<string> {
    return Promise.resolve(this.plan.instance.service.workingFolder ?? '/');
  }

  async copyFolder(path: string, to: string): Promise<boolean> {
    const { inRoot, anchor } = this.plan;
    // A mount point in /dev leaves no trace in the service's root.
    const withCopy = inRoot.toSpliced(-1, 0, '--bind', to, '/dev/copy');
    const copy = [requireProgram('cp'), '-R', '-P', '--preserve=mode,timestamps', '--sparse=always'];
    const script = ['/bin/sh', '-c', 'if test -d "$0"; then "$@" "$0/." /dev/copy && echo copied; fi', path];
    await mkdir(to);
    const isCopied = (await this.sandbox.run([...withCopy, ...script, ...copy], anchor)) !== '';
    if (!isCopied) await rmdir(to);
    return isCopied;
  }

  clockSetter(): ClockSetter {
    const set: ClockSetter['set'] = async (shiftMs, isPaused) => {
      checkClocksSettable();
      return setClocks(await this.processes(), shiftMs, (pid) => isPaused && isStopped(pid));
    };
    return { set, close: () => Promise.resolve() };
  }

  imageVolumes(): Promise<string[]> {
    return Promise.resolve([]);
  }

  async relaunch(launch: NewLaunch): Promise<void> {
    await this.#keepDown();
    this.#launching = relaunchedPlan(this.plan, launch);
  }

  async runOnData(_folders: readonly string[], args: readonly string[]): Promise<string> {
    await this.#keepDown();
    const { inRoot, anchor } = this.#launching;
    const node = process.execPath;
    const withNode = inRoot.toSpliced(-1, 0, '--ro-bind', node, node, '--unsetenv', 'NODE_OPTIONS');
    return this.sandbox.run([...withNode, node, ...args], anchor);
  }

  /** Waits for what a dependent service needs of it. */
  async waitUntil(readiness: Readiness, signal: AbortSignal): Promise<void> {
    if (readiness === 'healthy') await this.#becomeHealthy(signal);
    if (readiness !== 'completed') return;
    const status = this.#process && (await unlessAborted(this.#process.exited, signal));
    if (status !== 0) {
      throw new EnvironmentError(`${this.plan.instance.name} ended with exit status ${String(status)}`);
    }
  }

  /** Calls off a restart that is due. */
  #keepDown(): Promise<void> {
    if (!this.#process?.hasExited) throw new EnvironmentError(`${this.plan.instance.name} is still running`);
    return this.kill();
  }

  /** As under Docker, only the service's command gets the signal. */
  async #shutDown(run: Run, pids: readonly number[]): Promise<number> {
    const { signal, gracePeriodMs } = this.plan.instance.service.stop;
    run.endedBy ??= 'shut-down';
    signalAll(pids.slice(0, 1), signal);
    const timer = setTimeout(() => killGroup(run.child), gracePeriodMs);
    return run.exited.finally(() => clearTimeout(timer));
  }

  async #becomeHealthy(signal: AbortSignal): Promise<void> {
    const { name, service } = this.plan.instance;
    if (!service.healthcheck) throw new EnvironmentError(`${name} has no healthcheck to wait for`);
    const { command, intervalMs, timeoutMs, startPeriodMs, retries } = service.healthcheck;
    const deadline = performance.now() + startPeriodMs + (retries + 1) * intervalMs;
    let lastLine = '';
    do {
      const status = await withDeadline(signal, timeoutMs, (stop) =>
        this.exec(command, (line) => (lastLine = line), stop),
      );
      if (status === 0) return;
      await sleep(Math.min(intervalMs, HEALTH_POLL_MS), undefined, { signal });
    } while (performance.now() < deadline);
    throw new EnvironmentError(`${name} never became healthy: ${lastLine}`);
  }

  #launch(command: readonly string[], onLine: (line: string) => void): ChildProcess {
    const child = this.sandbox.launch([...this.#launching.inRoot, ...command], this.plan.anchor);
    child.stdin.end();
    void eachLine([child.stdout, child.stderr], onLine);
    return child;
  }

  #applyRestartPolicy(status: number): void {
    const { restart } = this.plan.instance.service;
    if (!restart || (status === 0 && !restart.afterSuccess) || this.#restarts >= restart.limit) return;
    const backoffMs = Math.min(FIRST_BACKOFF_MS * 2 ** this.#restarts++, LONGEST_BACKOFF_MS);
    this.#restartTimer = setTimeout(() => this.start(), backoffMs);
  }
}
