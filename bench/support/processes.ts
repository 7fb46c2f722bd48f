/** The programs that a benchmark starts, and what Linux says that they use. */
import { spawn, type ChildProcess, type SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { sum } from 'd3-array';
import { until as poll } from '../../agent/until.ts';
import { fieldOf, readProcessFile, withDescendants } from '../../runtime/host/process-table.ts';

const LONGEST_WAIT_MS = 60_000;

/** Aborted when a program ends by itself, so that nothing waits for it. */
const ending = new AbortController();

/** A scratch folder, and the programs that work in it. */
export class Workbench {
  readonly #children: ChildProcess[] = [];

  private constructor(readonly folder: string) {}

  /** Runs `use`, and then ends the programs and removes the folder, however it ends. */
  static async with<Result>(use: (bench: Workbench) => Promise<Result>, parent = tmpdir()): Promise<Result> {
    const bench = new Workbench(mkdtempSync(join(parent, 'conan-bench-')));
    try {
      return await use(bench);
    } finally {
      await Promise.all(bench.#children.map(stop));
      rmSync(bench.folder, { recursive: true });
    }
  }

  start(
    program: string,
    args: readonly string[],
    options: SpawnOptions = {},
  ): ChildProcess & { pid: number } {
    const child = spawn(program, args, { stdio: ['ignore', 'ignore', 'inherit'], ...options });
    if (child.pid === undefined) throw new Error(`cannot start ${program}; scripts/setup installs it`);
    this.#children.push(child);
    child.once('exit', (status) => {
      if (!child.killed) {
        ending.abort(new Error(`${[program, ...args].join(' ')} ended with status ${status}`));
      }
    });
    return child as ChildProcess & { pid: number };
  }
}

async function stop(child: ChildProcess): Promise<void> {
  if (child.kill()) await once(child, 'exit');
}

export async function until<Found>(
  what: string,
  find: () => Found | Promise<Found>,
): Promise<NonNullable<Found>> {
  const found = await poll(async () => (await find()) || undefined, LONGEST_WAIT_MS, ending.signal);
  if (found) return found;
  throw new Error(`waited in vain for ${what}`);
}

/** The agent that a running command has started. */
export function agentOf(command: number): number | undefined {
  return withDescendants([command]).find((pid) =>
    /^[^\0]*node\0.*bundle\.mjs\0$/.test(readProcessFile(pid, 'cmdline')),
  );
}

/** The arguments with which `nsenter` joins the network that has the bridge. */
export function inNetworkOf(agent: number): string[] {
  return ['--target', String(agent), '--user', '--preserve-credentials', '--net'];
}

/** The address of a service, as a process of any service sees it. */
export function addressIn(pid: number, service: string): string {
  const hosts = readProcessFile(pid, 'root/etc/hosts');
  return new RegExp(`^(\\S+)\\s.*\\b${service}\\b`, 'm').exec(hosts)?.[1] ?? service;
}

/** The address of the bridge that a service is on. */
export function bridgeOf(address: string): string {
  return address.replace(/\d+$/, '1');
}

/** The time that the threads of a process have spent on a processor. `stat` counts too coarsely. */
export function cpuMs(pid: number): number {
  const threads = readdirSync(`/proc/${pid}/task`);
  return sum(threads.map((id) => parseInt(readProcessFile(pid, `task/${id}/schedstat`)) || 0)) / 1e6;
}

/** The most resident memory that a process has had. */
export function peakMegabytes(pid: number): number {
  return (Number(fieldOf(pid, 'status', 'VmHWM')) * 1024) / 1e6;
}
