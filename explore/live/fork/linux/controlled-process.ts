import assert from 'node:assert/strict';
import { closeSync, openSync, readSync, writeSync } from 'node:fs';
import { SyscallFailed, syscall, SYSCALLS, type Argument, type SyscallName } from './syscalls.ts';
import { OPTIONS, type Registers, type Tracee } from './tracee.ts';

const SYSCALL_INSTRUCTION_BYTES = 2;

/** The buffers of a call are put on the unused part of the stack. */
const SCRATCH_BYTES = 2048;

/** A stopped copy of the router, which makes the system calls that we ask for and runs none of its own code. */
export class ControlledProcess {
  readonly pid: number;
  readonly #memory: number;

  private constructor(
    readonly tracee: Tracee,
    /** The registers just after a system call, from which it would continue as the router did. */
    private readonly saved: Registers,
    private readonly options: number,
  ) {
    this.pid = tracee.pid;
    this.#memory = openSync(`/proc/${this.pid}/mem`, 'r+');
  }

  static adopt(forked: Tracee, saved: Registers, options: number): ControlledProcess {
    // A handler's own system calls would be taken for ours, and a descriptor might then stay connected.
    forked.takesSignals = false;
    try {
      forked.awaitStop();
      forked.setOptions(options | OPTIONS.killOnExit | OPTIONS.traceClones);
      return new ControlledProcess(forked, saved, options);
    } catch (error) {
      forked.kill();
      throw error;
    }
  }

  /** Where the first buffer of a call is put, for one that holds pointers into itself. */
  get scratch(): number {
    return this.saved.get('stack') - SCRATCH_BYTES;
  }

  call(name: SyscallName, ...args: Argument[]): number {
    const placed: [Buffer, number][] = [];
    let free = this.scratch;
    const [arg1 = 0, arg2 = 0, arg3 = 0, arg4 = 0, arg5 = 0] = args.map((arg) => {
      if (!Buffer.isBuffer(arg)) return arg;
      const address = free;
      free += Math.ceil(arg.length / 8) * 8;
      assert(free <= this.scratch + SCRATCH_BYTES / 2);
      placed.push([arg, address]);
      this.write(address, arg);
      return address;
    });
    const next = this.saved.get('next') - SYSCALL_INSTRUCTION_BYTES;
    const call = { next, result: SYSCALLS[name], syscall: -1, arg1, arg2, arg3, arg4, arg5 };
    this.tracee.registers = this.saved.with(call);
    this.tracee.runToSyscall();
    this.tracee.runToSyscall();
    const result = this.tracee.registers.get('result');
    if (result < 0) throw new SyscallFailed(name, -result);
    for (const [buffer, address] of placed) this.read(address, buffer.length).copy(buffer);
    return result;
  }

  fork(): ControlledProcess {
    this.call('clone', 0, 0);
    assert(this.tracee.forked);
    return ControlledProcess.adopt(this.tracee.forked, this.saved, this.options);
  }

  read(address: number, length: number): Buffer {
    const bytes = Buffer.alloc(length);
    readSync(this.#memory, bytes, 0, length, address);
    return bytes;
  }

  write(address: number, bytes: Buffer): void {
    writeSync(this.#memory, bytes, 0, bytes.length, address);
  }

  /** Gives one of its descriptors another number, in place of whatever had that. */
  move(descriptor: number, number: number): void {
    this.call('dup2', descriptor, number);
    this.call('close', descriptor);
  }

  /** Moves one of its descriptors into this process. */
  take(descriptor: number): number {
    const handle = syscall('pidfd_open', this.pid);
    try {
      return syscall('pidfd_getfd', handle, descriptor);
    } finally {
      closeSync(handle);
      this.call('close', descriptor);
    }
  }

  /** Restores the registers, so that it runs the router's own code when it is resumed. */
  restore(): void {
    this.tracee.registers = this.saved;
    this.tracee.takesSignals = true;
  }

  kill(): void {
    closeSync(this.#memory);
    this.tracee.kill();
  }
}
