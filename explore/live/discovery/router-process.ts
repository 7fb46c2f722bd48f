/** Finding a running BIRD among this machine's processes, and its files, even in a container. */
import { lstatSync, readdirSync, readlinkSync, statSync } from 'node:fs';
import { posix } from 'node:path';
import { allProcesses, readProcessFile } from '../../../runtime/host/process-table.ts';
import { attempt, EnvironmentError } from '../../../model/errors.ts';

const MOST_LINKS = 40;

/** A line of /proc/net/unix for a socket that listens: its inode and its path. */
const LISTENER = /^\S+ \S+ \S+ 00010000 \S+ \S+ +(\d+) (.+)$/gm;

export function processListeningAt(socket: string): number | undefined {
  const identityOf = (path = ''): string | undefined => {
    const stats = statSync(path, { bigint: true, throwIfNoEntry: false });
    return stats && `${stats.dev} ${stats.ino}`;
  };
  const wanted = identityOf(socket);
  return wanted === undefined
    ? undefined
    : allProcesses().find((pid) => identityOf(controlSocketOf(pid)) === wanted);
}

/** The path from here to its control socket, if the process is a BIRD that we may inspect. Our own clones have other names. */
export function controlSocketOf(pid: number): string | undefined {
  if (!readProcessFile(pid, 'comm').startsWith('bird')) return undefined;
  // It may have ended or be another user's, and a descriptor may be closed while we look.
  return attempt(() => {
    const open = readdirSync(`/proc/${pid}/fd`).map((fd) =>
      attempt(() => readlinkSync(`/proc/${pid}/fd/${fd}`)),
    );
    const listeners = [...readProcessFile(pid, 'net/unix').matchAll(LISTENER)];
    const path = listeners.find(([, inode]) => open.includes(`socket:[${inode}]`))?.[2];
    return path === undefined ? undefined : pathFromOutside(pid, path);
  });
}

export function rootOf(pid: number): string {
  return `/proc/${pid}/root`;
}

/** A path as the process would open it, made absolute. */
export function absoluteFor(pid: number, path: string): string {
  return posix.resolve(readlinkSync(`/proc/${pid}/cwd`), path);
}

/** Follows links by hand, because the kernel would take one such as /var/run -> /run to start at our own root. */
export function pathFromOutside(pid: number, path: string): string {
  const root = rootOf(pid);
  const ahead = absoluteFor(pid, path).split('/');
  let reached = '/';
  for (let links = 0, part = ahead.shift(); part !== undefined; part = ahead.shift()) {
    const next = posix.resolve(reached, part);
    if (next === '/' || !lstatSync(root + next, { throwIfNoEntry: false })?.isSymbolicLink()) {
      reached = next;
      continue;
    }
    if (++links > MOST_LINKS) throw new EnvironmentError(`${path} leads through too many links`);
    const target = readlinkSync(root + next);
    if (target.startsWith('/')) reached = '/';
    ahead.unshift(...target.split('/'));
  }
  return root + reached;
}
