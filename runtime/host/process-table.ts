/** This machine's processes, from Linux's /proc. Any of them may end at any moment. */
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { attempt, codeOf, EnvironmentError } from '../../model/errors.ts';

/** Where `statOf` has the time at which a process started. */
const START_TIME = 19;

/** A process that was killed may first have to finish a write to a slow disk. */
const LONGEST_DYING_MS = 30_000;
const POLL_MS = 20;

/** Empty for a process that is gone. */
export function readProcessFile(pid: number | 'self', name: string): string {
  return attempt(() => readFileSync(`/proc/${pid}/${name}`, 'utf8')) ?? '';
}

/** The fields of `stat` from the state on, which is the third. The name before them may hold spaces. */
export function statOf(pid: number): string[] {
  return readProcessFile(pid, 'stat')
    .replace(/^.*\) /s, '')
    .split(' ');
}

/** When a process started, in clock ticks. Nothing once it has exited. */
export function startOf(pid: number): string | undefined {
  const stat = statOf(pid);
  return stat[0] === 'Z' ? undefined : stat[START_TIME];
}

/** The value on a `Name: value` line of a file such as `status` or `io`. */
export function fieldOf(pid: number | 'self', file: string, name: string): string | undefined {
  return new RegExp(`^${name}:\\s*(\\S+)`, 'm').exec(readProcessFile(pid, file))?.[1];
}

/** None, on a system without /proc. */
export function allProcesses(): number[] {
  return existsSync('/proc') ? readdirSync('/proc').map(Number).filter(Number.isInteger) : [];
}

/** These processes and all their descendants, parents first. */
export function withDescendants(roots: readonly number[]): number[] {
  const parents = allProcesses().map((pid) => [pid, Number(statOf(pid)[1])] as const);
  const found = new Set(roots);
  for (const ancestor of found) {
    for (const [pid, parent] of parents) if (parent === ancestor) found.add(pid);
  }
  return [...found];
}

export function signalAll(pids: readonly number[], signal: NodeJS.Signals | number): void {
  for (const pid of pids) {
    try {
      process.kill(pid, signal);
    } catch (error) {
      if (codeOf(error) !== 'ESRCH') throw error;
    }
  }
}

/** Waits for processes that are ending. One that has exited counts as gone, whenever its parent collects it. */
export async function untilGone(pids: readonly number[]): Promise<void> {
  const starts = new Map(pids.map((pid) => [pid, startOf(pid)]));
  const deadline = performance.now() + LONGEST_DYING_MS;
  for (;;) {
    const left = pids.filter((pid) => starts.get(pid) !== undefined && startOf(pid) === starts.get(pid));
    if (left.length === 0) return;
    if (performance.now() > deadline) throw new EnvironmentError(`process ${left.join(', ')} does not end`);
    await sleep(POLL_MS);
  }
}
