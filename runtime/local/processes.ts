/** Finds and signals a service's processes from outside its namespaces. */
import { fieldOf, signalAll, startOf, withDescendants } from '../host/process-table.ts';

/** nsenter, bubblewrap, and the namespace's first process, which starts the command and adopts orphans. */
const LAUNCHING_PROCESSES = 3;

/** The living processes of the service that `launcher` started, oldest first, which puts its command first. */
export function processesUnder(launcher: number): number[] {
  return withDescendants([launcher])
    .slice(LAUNCHING_PROCESSES)
    .map((pid) => ({ pid, start: startOf(pid) }))
    .filter(({ start }) => start !== undefined)
    .sort((a, b) => Number(a.start) - Number(b.start))
    .map(({ pid }) => pid);
}

export function areStoppedUnder(launcher: number): boolean {
  const pids = processesUnder(launcher);
  return pids.length > 0 && pids.every(isStopped);
}

export function isStopped(pid: number): boolean {
  return fieldOf(pid, 'status', 'State') === 'T';
}

/** Stops them all, and also any that they start meanwhile. Returns those stopped. */
export function stopAllUnder(launcher: number): number[] {
  const stopped = new Set<number>();
  for (;;) {
    const running = processesUnder(launcher).filter((pid) => !stopped.has(pid));
    if (running.length === 0) return [...stopped];
    signalAll(running, 'SIGSTOP');
    for (const pid of running) stopped.add(pid);
  }
}
