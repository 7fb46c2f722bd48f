import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { requireProgram } from '../../runtime/host/programs.ts';
import { attempt, codeOf } from '../../model/errors.ts';

/** The kernel lets a user who is not root change a session's share ten times a second. */
const SESSION_RETRY_MS = 100;
const MOST_TRIES = 20;

/**
 * From now on a process, and all that it starts in its session, runs only when nothing else would. It must lead a
 * session of its own, because a kernel with autogroups shares the CPU among sessions first. There is no way back.
 */
export function yieldCpu(pid: number): void {
  execFileSync(requireProgram('chrt'), ['--idle', '--all-tasks', '--pid', '0', String(pid)]);
  for (let tries = 1; ; tries++) {
    try {
      return writeFileSync(`/proc/${pid}/autogroup`, '19');
    } catch (error) {
      if (codeOf(error) === 'ENOENT') return;
      if (codeOf(error) !== 'EAGAIN' || tries === MOST_TRIES) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, SESSION_RETRY_MS);
    }
  }
}

/** Lets a process that is about to be killed die soon, even on a busy machine. If this fails, that only takes longer. */
export function restorePriority(pid: number): void {
  // It may have ended already, or the kernel may have no autogroups.
  attempt(() => writeFileSync(`/proc/${pid}/autogroup`, '0'));
}
