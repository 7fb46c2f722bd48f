/** Finds and signals a service's processes from outside its namespaces. */
import { codeOf } from '../../model/errors.ts';
import { statOf, withDescendants } from '../process-table.ts';

/** nsenter, bubblewrap, and the namespace's first process, which starts the command and adopts orphans. */
const LAUNCHING_PROCESSES = 3;

/** Where `statOf` has the time at which a process started. */
const START_TIME = 19;

/** The living processes of the service that `launcher` started, oldest first, which puts its command first. */
export function processesUnder(launcher: number): number[] {
  return withDescendants([launcher])
    .slice(LAUNCHING_PROCESSES)
    .map((pid) => ({ pid, stat: statOf(pid) }))
    .filter(({ stat: [state] }) => state && state !== 'Z')
    .sort((a, b) => Number(a.stat[START_TIME]) - Number(b.stat[START_TIME]))
    .map(({ pid }) => pid);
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
