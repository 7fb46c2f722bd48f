/** A copy of the router starts with all that the router has open: its peers, the kernel's table, its files. */
import { closeSync, openSync, readdirSync } from 'node:fs';
import { decodeAddress } from '../../../../codecs/bgp/prefixes.ts';
import { formatAddress } from '../../../../model/bgp.ts';
import {
  addressOf,
  AF_NETLINK,
  AF_UNIX,
  cString,
  int32,
  NONBLOCK,
  SOCK_STREAM,
  SOL_SOCKET,
  syscall,
  SyscallFailed,
} from '../linux/syscalls.ts';
import type { ControlledProcess } from '../linux/controlled-process.ts';

const AF_INET = 2;
const AF_INET6 = 10;
const SO_TYPE = 3;
const SO_ACCEPTCONN = 30;
const SCM_RIGHTS = 1;
const SOCKET_ADDRESS_BYTES = 128;
const CONTROL_BACKLOG = 8;

/** A TCP connection, by the addresses of its two ends. */
export interface Connection {
  readonly descriptor: number;
  readonly local: string;
  readonly remote: string;
}

/** The descriptors that each clone needs a replacement for. */
export interface Disconnected {
  readonly connections: Connection[];
  readonly controlListeners: number[];
  readonly netlinks: number[];
}

/** Replaces every descriptor with an unused eventfd, and says what they were. */
export function disconnectAll(copy: ControlledProcess): Disconnected {
  const disconnected: Disconnected = { connections: [], controlListeners: [], netlinks: [] };
  for (const descriptor of readdirSync(`/proc/${copy.pid}/fd`).map(Number)) {
    const own = nameOf(copy, 'getsockname', descriptor);
    const family = own?.readUInt16LE();
    if (family === AF_NETLINK) disconnected.netlinks.push(descriptor);
    if (family === AF_UNIX && optionOf(copy, descriptor, SO_ACCEPTCONN)) {
      disconnected.controlListeners.push(descriptor);
    }
    const local = ipOf(own);
    if (local !== undefined && optionOf(copy, descriptor, SO_TYPE) === SOCK_STREAM) {
      const remote = ipOf(nameOf(copy, 'getpeername', descriptor));
      if (remote !== undefined) disconnected.connections.push({ descriptor, local, remote });
    }
    copy.move(copy.call('eventfd2', 0, NONBLOCK), descriptor);
  }
  return disconnected;
}

/** Nothing for what is no socket, or has no peer. */
function nameOf(
  copy: ControlledProcess,
  call: 'getsockname' | 'getpeername',
  descriptor: number,
): Buffer | undefined {
  const name = Buffer.alloc(SOCKET_ADDRESS_BYTES);
  try {
    copy.call(call, descriptor, name, int32(name.length));
    return name;
  } catch (error) {
    if (error instanceof SyscallFailed) return undefined;
    throw error;
  }
}

function optionOf(copy: ControlledProcess, descriptor: number, option: number): number {
  const value = int32(0);
  copy.call('getsockopt', descriptor, SOL_SOCKET, option, value, int32(value.length));
  return value.readInt32LE();
}

function ipOf(name: Buffer | undefined): string | undefined {
  if (name?.readUInt16LE() === AF_INET) return formatAddress(decodeAddress(name.subarray(4, 8), 'ipv4'));
  if (name?.readUInt16LE() === AF_INET6) return formatAddress(decodeAddress(name.subarray(8, 24), 'ipv6'));
  return undefined;
}

/** A connection between a copy and this process. */
export function socketPair(copy: ControlledProcess): { theirs: number; ours: number } {
  const pair = Buffer.alloc(8);
  copy.call('socketpair', AF_UNIX, SOCK_STREAM | NONBLOCK, 0, pair);
  return { theirs: pair.readInt32LE(0), ours: copy.take(pair.readInt32LE(4)) };
}

export function listenAt(copy: ControlledProcess, path: string): number {
  const listener = copy.call('socket', AF_UNIX, SOCK_STREAM | NONBLOCK, 0);
  const name = Buffer.concat([Buffer.of(AF_UNIX, 0), cString(path)]);
  copy.call('bind', listener, name, name.length);
  copy.call('listen', listener, CONTROL_BACKLOG);
  return listener;
}

/** Makes a folder of ours the copy's root. It is sent open, since a router in a container has no path to it. */
export function confineTo(copy: ControlledProcess, folder: string): void {
  const { theirs, ours } = socketPair(copy);
  const opened = openSync(folder, 'r');
  try {
    const sent = Buffer.alloc(MESSAGE_BYTES);
    syscall('sendmsg', ours, describeMessage(sent, addressOf(sent), opened), 0);
  } finally {
    closeSync(opened);
    closeSync(ours);
  }
  const received = describeMessage(Buffer.alloc(MESSAGE_BYTES), BigInt(copy.scratch), -1);
  copy.call('recvmsg', theirs, received, 0);
  const root = received.readInt32LE(DESCRIPTOR_AT);
  copy.call('fchdir', root);
  copy.call('chroot', cString('.'));
  for (const descriptor of [root, theirs]) copy.call('close', descriptor);
}

const [VECTOR_AT, CONTROL_AT, DESCRIPTOR_AT, DATA_AT, MESSAGE_BYTES] = [56, 72, 88, 96, 104];

/** Fills a buffer at `address` with a `msghdr` and all that it points to: one byte of data, and one descriptor. */
function describeMessage(buffer: Buffer, address: bigint, descriptor: number): Buffer {
  const at = (offset: number): bigint => address + BigInt(offset);
  const header = [0n, 0n, at(VECTOR_AT), 1n, at(CONTROL_AT), BigInt(DATA_AT - CONTROL_AT), 0n];
  const vector = [at(DATA_AT), 1n];
  const controlLength = BigInt(DESCRIPTOR_AT + 4 - CONTROL_AT);
  Buffer.concat([
    Buffer.from(BigUint64Array.of(...header, ...vector, controlLength).buffer),
    ...[SOL_SOCKET, SCM_RIGHTS, descriptor].map(int32),
  ]).copy(buffer);
  return buffer;
}
