/** Loads on the local runtime, which has no root and therefore no control groups. */
import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Load } from '../../../faults/kinds/loads.ts';
import type { Sandbox } from '../../local/sandbox.ts';
import { codeOf } from '../../../model/errors.ts';
import { fieldOf } from '../../host/process-table.ts';
import { execute, exitOf, killGroup, launch, ProgramFailed, requireProgram } from '../../host/programs.ts';
import { NotMade } from '../runtime-nemesis.ts';
import { coreFor, CPU_WEIGHT, type LoadSite, type Worker } from './site.ts';

/** Each step of niceness takes a fifth from a weight. */
const NICENESS = Math.round(Math.log(CPU_WEIGHT) / Math.log(1.25));

/** Without root, the kernel takes one change of a session's niceness in this time. */
const RENICE_INTERVAL_MS = 110;
const MOST_RENICE_TRIES = 50;

export class LocalLoadSite implements LoadSite {
  readonly #cores = fieldOf('self', 'status', 'Cpus_allowed_list') ?? '0';

  constructor(
    private readonly sandbox: Sandbox,
    readonly scratchFolder: string,
    private readonly members: readonly string[],
    private readonly processesOf: (member: string) => Promise<number[]>,
  ) {}

  async confine({ kind, node }: Load): Promise<() => Promise<void>> {
    if (kind !== 'cpu-load') return () => Promise.resolve();
    await this.#schedule(node, this.#coreOf(node), NICENESS);
    return () => this.#schedule(node, this.#cores, 0);
  }

  startWorker({ kind, node }: Load, args: readonly string[]): Promise<Worker> {
    const pinned = kind === 'cpu-load' ? [requireProgram('taskset'), '--cpu-list', this.#coreOf(node)] : [];
    return Promise.resolve(workerOf(this.sandbox.launch([...pinned, process.execPath, ...args])));
  }

  /** It needs no time limit, since it ends with the node, which ends with us. */
  async startStrace(node: string, args: readonly string[]): Promise<Worker> {
    requireProgram('strace', ', and faults on system calls need it');
    const pids = await this.processesOf(node);
    if (pids.length === 0) throw new NotMade('the node is not running');
    return workerOf(launch('strace', [...args, '-p', pids.join(',')]));
  }

  #coreOf(node: string): string {
    return coreFor(node, this.members, this.#cores);
  }

  async #schedule(node: string, cores: string, niceness: number): Promise<void> {
    const pids = await this.processesOf(node);
    if (pids[0] === undefined) return;
    await Promise.all([
      reniceSession(pids[0], niceness),
      ...pids.map((pid) =>
        execute('taskset', ['--all-tasks', '--cpu-list', '--pid', cores, String(pid)]).catch(unlessGone),
      ),
    ]);
  }
}

function workerOf(child: ChildProcessWithoutNullStreams): Worker {
  const exited = exitOf(child);
  const remove = async (): Promise<void> => {
    killGroup(child);
    await exited;
  };
  return { stdout: child.stdout, stderr: child.stderr, remove };
}

function unlessGone(error: unknown): void {
  if (!(error instanceof ProgramFailed)) throw error;
}

/**
 * Where the kernel shares a core among sessions and not among threads, the worker's many threads count as one.
 * Unlike a process's own niceness, a session's can be put back without root. Other kernels have no such file.
 */
async function reniceSession(pid: number, niceness: number): Promise<void> {
  for (let tries = 0; tries < MOST_RENICE_TRIES; tries++) {
    try {
      return writeFileSync(`/proc/${pid}/autogroup`, String(niceness), { flag: 'r+' });
    } catch (error) {
      if (codeOf(error) !== 'EAGAIN') return;
      await sleep(RENICE_INTERVAL_MS);
    }
  }
}
