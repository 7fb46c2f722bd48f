import type { ChildProcess } from 'node:child_process';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { aborted, unlessAborted, withDeadline } from '../../model/abort.ts';
import { parseDuration } from '../../model/duration.ts';
import { EnvironmentError } from '../../model/errors.ts';
import type { Instance } from '../instances.ts';
import { execute, exitOf, killGroup, requireProgram } from '../programs.ts';
import { KILLED } from '../runtime.ts';
import type { Observer } from '../runtime.ts';
import type { Sandbox } from './sandbox.ts';

/** Docker's pause before a restart: it starts here and doubles. */
const FIRST_BACKOFF_MS = 100;
const LONGEST_BACKOFF_MS = 60_000;

/** A healthcheck is tried more often than its file says, so that a slow interval does not slow every round. */
const HEALTH_POLL_MS = 200;

export interface ContainerPlan {
  readonly instance: Instance;
  /** Whose network it is in. */
  readonly anchor: string;
  readonly inRoot: readonly string[];
  readonly command: readonly string[];
}

/** What a container is under Docker: a process that can be started again on the same root and network. */
export class LocalContainer {
  #process: { readonly child: ChildProcess; readonly exited: Promise<number>; isKilled: boolean } | undefined;
  #restarts = 0;
  #restartTimer: NodeJS.Timeout | undefined;

  constructor(
    private readonly plan: ContainerPlan,
    private readonly sandbox: Sandbox,
    private readonly observer: Observer,
  ) {}

  start(): void {
    const { name } = this.plan.instance;
    const child = this.#launch(this.plan.command, (line) => this.observer.onOutput(name, line));
    const current = { child, exited: exitOf(child), isKilled: false };
    this.#process = current;
    current.exited.then(
      (status) => {
        // A process that had crashed just before we killed it has still crashed.
        if (!current.isKilled || status !== KILLED) this.observer.onExit(name, status);
        if (!current.isKilled) this.#applyRestartPolicy(status);
      },
      (error: unknown) => this.observer.onError(error),
    );
  }

  async kill(): Promise<void> {
    clearTimeout(this.#restartTimer);
    if (!this.#process) return;
    this.#process.isKilled = true;
    killGroup(this.#process.child);
    await this.#process.exited;
  }

  exec(command: readonly string[], onLine: (line: string) => void, signal: AbortSignal): Promise<number> {
    // The shell gives the usual status for a program that is missing, which bubblewrap does not.
    const child = this.#launch(['/bin/sh', '-c', 'exec "$@"', 'sh', ...command], onLine);
    void aborted(signal).then(() => killGroup(child));
    return exitOf(child);
  }

  readFile(path: string): Promise<string> {
    const { inRoot, anchor } = this.plan;
    return execute('nsenter', this.sandbox.entering([...inRoot, requireProgram('cat'), '--', path], anchor));
  }

  /** Waits for a `depends_on` condition. */
  async reach(condition: string, signal: AbortSignal): Promise<void> {
    if (condition === 'service_healthy') await this.#becomeHealthy(signal);
    if (condition !== 'service_completed_successfully') return;
    const status = this.#process && (await unlessAborted(this.#process.exited, signal));
    if (status !== 0) {
      throw new EnvironmentError(`${this.plan.instance.name} ended with exit status ${String(status)}`);
    }
  }

  async #becomeHealthy(signal: AbortSignal): Promise<void> {
    const { name, service } = this.plan.instance;
    const { test: [form, ...words] = [], disable, retries = 3, ...times } = service.healthcheck ?? {};
    if (disable || (form !== 'CMD' && form !== 'CMD-SHELL')) {
      throw new EnvironmentError(`${name} has no healthcheck to wait for`);
    }
    const [intervalMs = 0, timeoutMs = 0, startMs = 0] = [
      times.interval ?? '30s',
      times.timeout ?? '30s',
      times.start_period ?? '0',
    ].map(parseDuration);
    const deadline = performance.now() + startMs + (retries + 1) * intervalMs;

    const command = form === 'CMD' ? words : ['/bin/sh', '-c', words.join(' ')];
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
    const child = this.sandbox.launch([...this.plan.inRoot, ...command], this.plan.anchor);
    child.stdin.end();
    for (const input of [child.stdout, child.stderr]) {
      createInterface({ input, crlfDelay: Infinity }).on('line', onLine);
    }
    return child;
  }

  #applyRestartPolicy(status: number): void {
    const [policy, limit = Infinity] = this.plan.instance.service.restart?.split(':') ?? [];
    const isOnFailure = policy === 'on-failure' && status !== 0 && this.#restarts < Number(limit);
    if (policy !== 'always' && policy !== 'unless-stopped' && !isOnFailure) return;
    const backoffMs = Math.min(FIRST_BACKOFF_MS * 2 ** this.#restarts++, LONGEST_BACKOFF_MS);
    this.#restartTimer = setTimeout(() => this.start(), backoffMs);
  }
}
