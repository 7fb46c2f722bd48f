/** Finds and signals a service's processes from outside its namespaces. */
import { readdirSync, readFileSync } from 'node:fs';
import { codeOf } from '../../model/errors.ts';

/** nsenter starts bubblewrap, which starts the namespace's first process, which starts the command and adopts orphans. */
const LAUNCHER_GENERATIONS = 2;

interface Entry {
  readonly pid: number;
  readonly parent: number;
  readonly startedAt: number;
}

function entryOf(pid: number): Entry[] {
  let stat: string;
  try {
    stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
  } catch {
    // It has ended since the folder was listed.
    return [];
  }
  // The fields follow the program's name, which may hold spaces and brackets. See proc_pid_stat(5).
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  return fields[0] === 'Z' ? [] : [{ pid, parent: Number(fields[1]), startedAt: Number(fields[19]) }];
}

/** The living processes of the service that `launcher` started. Its command comes first. */
export function processesUnder(launcher: number): number[] {
  const all = readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .flatMap((name) => entryOf(Number(name)))
    .sort((a, b) => a.startedAt - b.startedAt || a.pid - b.pid);
  const generations: number[][] = [];
  for (let parents = [launcher]; parents.length > 0; generations.push(parents)) {
    const known = new Set(parents);
    parents = all.filter(({ parent }) => known.has(parent)).map(({ pid }) => pid);
  }
  return generations.slice(LAUNCHER_GENERATIONS).flat();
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

/** Stops them all, and also any that they start meanwhile. Returns their number. */
export function stopAllUnder(launcher: number): number {
  const stopped = new Set<number>();
  for (;;) {
    const running = processesUnder(launcher).filter((pid) => !stopped.has(pid));
    if (running.length === 0) return stopped.size;
    signalAll(running, 'SIGSTOP');
    for (const pid of running) stopped.add(pid);
  }
}
