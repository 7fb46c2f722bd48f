/** All that is ever done to the live router: it is made to call `clone`, and later `wait4`, in place of one `poll`. */
import { constants } from 'node:os';
import { allProcesses, fieldOf, readProcessFile, statOf } from '../../../runtime/host/process-table.ts';
import { codeOf } from '../../../model/errors.ts';
import { ANY_CHILD, SyscallFailed, SYSCALLS } from './linux/syscalls.ts';
import { ControlledProcess } from './linux/controlled-process.ts';
import { OPTIONS, Tracee, type Registers } from './linux/tracee.ts';

/** BIRD returns to its main loop far sooner. */
const MOST_CALLS_BEFORE_POLL = 100_000;

/** What the kernel holds for a call that it will start again: a `poll` that was waiting, or a `clone` that a signal met. */
const WILL_RESUME = -516;
const WILL_REPEAT = -513;

const MOST_TRIES = 10;

/**
 * The child starts with this invalid stack pointer. If we die before PTRACE_O_EXITKILL is set, it crashes at
 * its first instruction that uses the stack, and so never runs as a second router on the live sockets.
 */
const NO_STACK = 8;

const DO_NOT_WAIT = 1;

/** `pausedMs` is for how long the router was traced. It was stopped for no longer. */
export function forkRouter(pid: number): { child: ControlledProcess; pausedMs: number } {
  if (/^\S+ .w.s /m.test(readProcessFile(pid, 'maps'))) {
    throw new Error('the router has shared memory, to which a clone could write');
  }
  const options = optionsFor(pid);
  const began = performance.now();
  for (let tries = 1; ; tries++) {
    // With no flags the child sends no signal when it ends, so the router never hears of it.
    const { result, atPoll, forked } = inPlaceOfPoll(pid, {
      syscall: SYSCALLS.clone,
      arg1: 0,
      arg2: NO_STACK,
    });
    const pausedMs = performance.now() - began;
    if (forked) return { child: ControlledProcess.adopt(forked, asIfTimedOut(atPoll), options), pausedMs };
    if (result !== WILL_REPEAT || tries === MOST_TRIES) throw new SyscallFailed('clone', -result);
  }
}

/** BIRD has no children of its own, so it would never reap ours. This also takes those that a killed run left. */
export function reapChildren(pid: number): void {
  const zombies = allProcesses().filter((each) => {
    const [state, parent] = statOf(each);
    return state === 'Z' && Number(parent) === pid;
  });
  for (let left = zombies.length; left > 0; left--) {
    inPlaceOfPoll(pid, {
      syscall: SYSCALLS.wait4,
      arg1: -1,
      arg2: 0,
      arg3: ANY_CHILD | DO_NOT_WAIT,
      arg4: 0,
    });
  }
}

/**
 * Has the router make a call where its main loop would wait, so that no handler is half done. If we die before its
 * registers are restored, it takes the result for that of `poll`, finds no socket ready, and goes on: the registers
 * that we change are ones that any call may clobber. Only a call that also fails would make it exit.
 */
function inPlaceOfPoll(
  pid: number,
  call: Parameters<Registers['with']>[0],
): { result: number; atPoll: Registers; forked?: Tracee } {
  const options = optionsFor(pid);
  const router = seize(pid, options);
  try {
    const interrupted = router.registers;
    const isWaiting = [SYSCALLS.poll, SYSCALLS.restart_syscall].some(
      (each) => each === interrupted.get('syscall'),
    );
    if (isWaiting && interrupted.get('result') === WILL_RESUME) {
      router.registers = interrupted.with({ result: -constants.errno.EINTR });
    }
    // Elsewhere BIRD polls single sockets.
    const isMainPoll = (at: Registers): boolean => at.get('syscall') === SYSCALLS.poll && at.get('arg2') > 1;
    const atPoll = router.runToEntry(isMainPoll, MOST_CALLS_BEFORE_POLL);
    if (!atPoll) throw new Error('the router does not return to its main loop');

    router.setOptions(options | OPTIONS.traceClones);
    router.registers = atPoll.with(call);
    router.runToSyscall();
    const result = router.registers.get('result');
    router.registers = asIfTimedOut(atPoll);
    return { result, atPoll, forked: router.forked };
  } finally {
    router.detach();
  }
}

function asIfTimedOut(atPoll: Registers): Registers {
  return atPoll.with({ result: 0 });
}

/** A seccomp filter, as Docker and systemd set, might kill the router for a call that it never makes by itself. */
function optionsFor(pid: number): number {
  const isFiltered = Number(fieldOf(pid, 'status', 'Seccomp')) > 0;
  return OPTIONS.markSyscalls | (isFiltered ? OPTIONS.suspendSeccomp : 0);
}

function seize(pid: number, options: number): Tracee {
  if (statOf(pid)[0] === 'T') throw new Error('the router is stopped');
  try {
    return Tracee.seize(pid, options);
  } catch (error) {
    const tracer = Number(fieldOf(pid, 'status', 'TracerPid'));
    if (tracer > 0) throw new Error(`the process ${tracer} is already tracing the router`);
    if (codeOf(error) !== 'EPERM') throw error;
    throw new Error(`we may not trace the router (process ${pid}), which takes root on most machines`);
  }
}
