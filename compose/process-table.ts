/** This machine's processes, from Linux's /proc. Any of them may end at any moment. */
import { readdirSync, readFileSync } from 'node:fs';

/** Where `statOf` has the time at which a process started. */
const START_TIME = 19;

/** Empty for a process that is gone. */
export function readProcessFile(pid: number | 'self', name: string): string {
  try {
    return readFileSync(`/proc/${pid}/${name}`, 'utf8');
  } catch {
    return '';
  }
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

export function allProcesses(): number[] {
  return readdirSync('/proc').map(Number).filter(Number.isInteger);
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
