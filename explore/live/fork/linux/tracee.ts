/** A process under ptrace. Every method but `seize` starts and ends with the process stopped. */
import { ANY_CHILD, int32, syscall, type Argument } from './syscalls.ts';

const REQUESTS = {
  getRegisters: 12,
  setRegisters: 13,
  detach: 17,
  runToSyscall: 24,
  setOptions: 0x4200,
  getEventMessage: 0x4201,
  seize: 0x4206,
  interrupt: 0x4207,
  getSyscallInfo: 0x420e,
} as const;

export const OPTIONS = {
  markSyscalls: 0x1,
  traceClones: 0x8,
  killOnExit: 0x10_0000,
  suspendSeccomp: 0x20_0000,
};

const SYSCALL_STOP = 0x85;
const CLONE_EVENT = 3;
const SYSCALL_ENTRY = 1;

/** Positions in `user_regs_struct`. `result` holds a call's number before the call, and `syscall` during it. */
const POSITIONS = {
  arg4: 7,
  result: 10,
  arg3: 12,
  arg2: 13,
  arg1: 14,
  syscall: 15,
  next: 16,
  stack: 19,
  arg5: 9,
};
const REGISTER_COUNT = 27;

type RegisterName = keyof typeof POSITIONS;

export class Registers {
  constructor(readonly words = new BigInt64Array(REGISTER_COUNT)) {}

  /** Addresses and results all fit in a number. */
  get(name: RegisterName): number {
    return Number(this.words[POSITIONS[name]]);
  }

  with(changes: Partial<Record<RegisterName, number | bigint>>): Registers {
    const words = this.words.slice();
    for (const [name, value] of Object.entries(changes)) {
      words[POSITIONS[name as RegisterName]] = BigInt(value);
    }
    return new Registers(words);
  }
}

export class Tracee {
  /** The child that it forked last, which is traced from its start. */
  forked: Tracee | undefined;
  /** While this is unset, the signals that it is sent are thrown away. */
  takesSignals = true;
  /** A signal that stopped it, and that it has yet to be given. */
  #signal = 0;

  constructor(readonly pid: number) {}

  /** Starts tracing a running process, and stops it. */
  static seize(pid: number, options: number): Tracee {
    const tracee = new Tracee(pid);
    tracee.#request('seize', 0, options);
    tracee.#request('interrupt');
    tracee.awaitStop();
    return tracee;
  }

  get registers(): Registers {
    const registers = new Registers();
    this.#request('getRegisters', 0, Buffer.from(registers.words.buffer));
    return registers;
  }

  set registers({ words }: Registers) {
    this.#request('setRegisters', 0, Buffer.from(words.buffer));
  }

  setOptions(options: number): void {
    this.#request('setOptions', 0, options);
  }

  /** Lets it run until it enters or leaves a system call. */
  runToSyscall(): void {
    do this.#request('runToSyscall', 0, this.#signal);
    while (!this.awaitStop());
  }

  /** Lets it run until it enters a system call that is wanted, and returns its registers there. */
  runToEntry(isWanted: (registers: Registers) => boolean, mostCalls: number): Registers | undefined {
    const info = Buffer.alloc(1);
    for (let stops = 0; stops < 2 * mostCalls; stops++) {
      this.runToSyscall();
      this.#request('getSyscallInfo', info.length, info);
      const registers = info[0] === SYSCALL_ENTRY ? this.registers : undefined;
      if (registers && isWanted(registers)) return registers;
    }
    return undefined;
  }

  /** Returns whether it stopped at a system call, and throws if it ended instead. */
  awaitStop(): boolean {
    const buffer = int32(0);
    syscall('wait4', this.pid, buffer, ANY_CHILD);
    const status = buffer.readInt32LE();
    const [isStopped, signal, event] = [(status & 0xff) === 0x7f, (status >> 8) & 0xff, status >> 16];
    if (!isStopped) throw new Error(`the process ${this.pid} has ended`);
    this.#signal = this.takesSignals && event === 0 && signal !== SYSCALL_STOP ? signal : 0;
    if (event === CLONE_EVENT) {
      const pid = Buffer.alloc(8);
      this.#request('getEventMessage', 0, pid);
      this.forked = new Tracee(pid.readInt32LE());
    }
    return signal === SYSCALL_STOP;
  }

  detach(): void {
    this.#request('detach', 0, this.#signal);
  }

  /** Kills it. Its parent must still reap the zombie. */
  kill(): void {
    try {
      process.kill(this.pid, 'SIGKILL');
      for (;;) this.awaitStop();
    } catch {
      // Whichever of the two threw, the process is gone.
    }
  }

  #request(request: keyof typeof REQUESTS, address: Argument = 0, data: Argument = 0): void {
    syscall('ptrace', REQUESTS[request], this.pid, address, data);
  }
}
