/** The system calls that Node does not offer, by their numbers on x86-64. */
import { getSystemErrorName } from 'node:util';
import koffi from 'koffi';

export const SYSCALLS = {
  read: 0,
  close: 3,
  poll: 7,
  dup2: 33,
  socket: 41,
  sendmsg: 46,
  recvmsg: 47,
  bind: 49,
  listen: 50,
  getsockname: 51,
  getpeername: 52,
  socketpair: 53,
  getsockopt: 55,
  clone: 56,
  wait4: 61,
  chdir: 80,
  fchdir: 81,
  ptrace: 101,
  setsid: 112,
  prctl: 157,
  chroot: 161,
  restart_syscall: 219,
  unshare: 272,
  eventfd2: 290,
  pidfd_open: 434,
  pidfd_getfd: 438,
} as const;

export type SyscallName = keyof typeof SYSCALLS;

/** A buffer stands for its address, and holds afterwards what the call wrote there. */
export type Argument = number | bigint | Buffer;

export const AF_UNIX = 1;
export const AF_NETLINK = 16;
export const SOCK_STREAM = 1;
export const SOCK_RAW = 3;
export const SOL_SOCKET = 1;
export const NONBLOCK = 0o4000;

/** For `wait4`: also children that send no signal when they end. */
export const ANY_CHILD = 0x4000_0000;

export class SyscallFailed extends Error {
  readonly code: string;

  constructor(name: SyscallName, errno: number) {
    super(`${name} failed with ${getSystemErrorName(-errno)}`);
    this.code = getSystemErrorName(-errno);
  }
}

// The program itself has the C library loaded, whichever that is.
const libcSyscall = koffi.load(null).func('syscall', 'long', Array<string>(7).fill('long')) as (
  ...args: (number | bigint)[]
) => number | bigint;

export function addressOf(buffer: Buffer): bigint {
  return koffi.address(buffer);
}

/** Makes the call in this process. */
export function syscall(name: SyscallName, ...args: Argument[]): number {
  const words = Array.from({ length: 6 }, (_, index) => args[index] ?? 0);
  for (;;) {
    const result = Number(
      libcSyscall(SYSCALLS[name], ...words.map((word) => (Buffer.isBuffer(word) ? addressOf(word) : word))),
    );
    if (result >= 0) return result;
    const failure = new SyscallFailed(name, koffi.errno());
    if (failure.code !== 'EINTR') throw failure;
  }
}

export function cString(text: string): Buffer {
  return Buffer.from(`${text}\0`);
}

export function int32(value: number): Buffer {
  return Buffer.from(Int32Array.of(value).buffer);
}
