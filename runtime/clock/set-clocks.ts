/** Shifts the wall clocks of processes through `/proc/PID/mem`. A write there changes only that process's own copy of a page. */
import { closeSync, openSync, readdirSync, readSync, writeSync } from 'node:fs';
import { attempt, codeOf, EnvironmentError, messageOf } from '../../model/errors.ts';
import { fieldOf, readProcessFile } from '../host/process-table.ts';
import { JUMP_BYTES, patchFor, type Write } from './vdso.ts';

/** How many processes have the shift now, and how many can get it only during a pause. */
export type ClockCounts = Record<'shifted' | 'waiting', number>;

/** Sets the wall clocks of one instance's processes, whichever it has at each call. */
export interface ClockSetter {
  set(shiftMs: number, isPaused: boolean): Promise<ClockCounts>;
  close(): Promise<void>;
}

interface Mapping {
  readonly start: number;
  readonly length: number;
}

/** `isHalted` says whether a process is kept from running until this returns. */
export function setClocks(
  pids: readonly number[],
  shiftMs: number,
  isHalted: (pid: number) => boolean,
): ClockCounts {
  const counts = { shifted: 0, waiting: 0 };
  for (const pid of pids) {
    const outcome = withVdso(pid, (vdso, write, start) => {
      const { writes, jumps } = patchFor(vdso, shiftMs);
      // A traced process never shows as stopped, so pauses would only slow it. Its turn comes when the tracer leaves.
      if (jumps.length > 0 && fieldOf(pid, 'status', 'TracerPid') !== '0') return undefined;
      if (jumps.length > 0 && !(isHalted(pid) && areThreadsOutside(pid, start, jumps))) return 'waiting';
      for (const each of [...writes, ...jumps]) write(each);
      return 'shifted';
    });
    if (outcome) counts[outcome]++;
  }
  return counts;
}

/** Tries all but the change itself on our own process. Throws what keeps this machine from shifting a clock. */
export function checkClocksSettable(): void {
  if (process.platform !== 'linux' || process.arch !== 'x64') {
    throw new EnvironmentError(
      `clocks can be shifted only on x86-64 Linux, and this is ${process.arch} ${process.platform}`,
    );
  }
  if (readProcessFile('self', 'syscall') === '') {
    throw new EnvironmentError('this kernel has no /proc/PID/syscall to say where a thread is');
  }
  const wasTried = withVdso(process.pid, (vdso, write) => {
    patchFor(vdso, 0);
    write({ offset: vdso.length - 1, bytes: vdso.subarray(-1) });
    return true;
  });
  if (!wasTried) throw new EnvironmentError('this kernel gives processes no vDSO');
}

function vdsoOf(pid: number): Mapping | undefined {
  const [, from, to] = /^(\w+)-(\w+) .* \[vdso\]$/m.exec(readProcessFile(pid, 'maps')) ?? [];
  if (from === undefined || to === undefined) return undefined;
  const start = parseInt(from, 16);
  return { start, length: parseInt(to, 16) - start };
}

/** Nothing if the process ends, or turns into another program, meanwhile. */
function withVdso<Result>(
  pid: number,
  use: (vdso: Buffer, write: (write: Write) => void, start: number) => Result,
): Result | undefined {
  let memory: number | undefined;
  let mapping: Mapping | undefined;
  try {
    // Opened first, since it stays with the program that the process has now.
    const file = (memory = openSync(`/proc/${pid}/mem`, 'r+'));
    mapping = vdsoOf(pid);
    if (!mapping) return undefined;
    const { start, length } = mapping;
    const vdso = Buffer.alloc(length);
    if (readSync(file, vdso, 0, length, start) < length) return undefined;
    return use(vdso, ({ offset, bytes }) => writeSync(file, bytes, 0, bytes.length, start + offset), start);
  } catch (error) {
    if (error instanceof EnvironmentError) throw error;
    const isGone = mapping ? vdsoOf(pid)?.start !== mapping.start : hasNoMemory(pid);
    if (isGone) return undefined;
    const hint = codeOf(error) === 'EIO' ? '. Its setting proc_mem.force_override must be "always"' : '';
    throw new EnvironmentError(`the kernel lets us change no process's code (${messageOf(error)})${hint}`);
  } finally {
    if (memory !== undefined) closeSync(memory);
  }
}

/** As when it is gone, or is exiting. */
function hasNoMemory(pid: number): boolean {
  return !readProcessFile(pid, 'status').includes('VmSize');
}

/** A thread that had begun the old instructions would go on in the middle of the jump. */
function areThreadsOutside(pid: number, vdsoStart: number, jumps: readonly Write[]): boolean {
  const threads = attempt(() => readdirSync(`/proc/${pid}/task`)) ?? [];
  return threads.every((thread) => {
    // The last field is its next instruction. One that has not come to rest yet says "running".
    const next = /0x\w+$/m.exec(readProcessFile(pid, `task/${thread}/syscall`))?.[0];
    if (next === undefined) return false;
    const place = Number(next) - vdsoStart;
    return !jumps.some(({ offset }) => place > offset && place < offset + JUMP_BYTES);
  });
}
