/** The messages of Linux's /dev/fuse, as `linux/fuse.h` lays them out in version 7.31. */
import { BLOCK_BYTES, SECTOR_BYTES } from '../model/contents.ts';
import type { Inode } from '../model/inode.ts';
import type { StatsFs } from 'node:fs';

export const OPCODES = {
  lookup: 1,
  forget: 2,
  getattr: 3,
  setattr: 4,
  readlink: 5,
  symlink: 6,
  mknod: 8,
  mkdir: 9,
  unlink: 10,
  rmdir: 11,
  rename: 12,
  link: 13,
  open: 14,
  read: 15,
  write: 16,
  statfs: 17,
  release: 18,
  fsync: 20,
  init: 26,
  opendir: 27,
  readdir: 28,
  releasedir: 29,
  fsyncdir: 30,
  create: 35,
  batchForget: 42,
  fallocate: 43,
} as const;

export type Operation = keyof typeof OPCODES;

const OPERATIONS = new Map(
  Object.entries(OPCODES).map(([name, code]) => [code as number, name as Operation]),
);

export const ROOT_ID = 1;
export const LONGEST_NAME_BYTES = 255;
const LONGEST_WRITE_BYTES = 1024 * 1024;
export const LONGEST_REQUEST_BYTES = LONGEST_WRITE_BYTES + BLOCK_BYTES;
const REQUEST_HEADER_BYTES = 40;
const REPLY_HEADER_BYTES = 16;

const BIG_WRITES = 1 << 5;
const MAX_PAGES = 1 << 22;

export const EMPTY: Buffer = Buffer.alloc(0);

export class Request {
  /** Absent for one that we do not serve. */
  readonly operation: Operation | undefined;
  readonly unique: bigint;
  readonly inodeId: number;
  readonly uid: number;
  readonly gid: number;
  /** The thread that waits for the answer, or 0 where the kernel asks for itself. */
  readonly thread: number;
  readonly body: Buffer;

  constructor(bytes: Buffer) {
    this.operation = OPERATIONS.get(bytes.readUInt32LE(4));
    this.unique = bytes.readBigUInt64LE(8);
    this.inodeId = Number(bytes.readBigUInt64LE(16));
    this.uid = bytes.readUInt32LE(24);
    this.gid = bytes.readUInt32LE(28);
    this.thread = bytes.readUInt32LE(32);
    this.body = bytes.subarray(REQUEST_HEADER_BYTES);
  }

  u32(offset: number): number {
    return this.body.readUInt32LE(offset);
  }

  u64(offset: number): number {
    return Number(this.body.readBigUInt64LE(offset));
  }

  /** One of the names that end the body from `offset` on. */
  name(offset: number, index = 0): string {
    return this.body.toString('utf8', offset).split('\0')[index] ?? '';
  }
}

/** A structure of this length, with these unsigned fields by their offsets and zeros elsewhere. */
function struct(length: number, u64s: Record<number, number>, u32s: Record<number, number> = {}): Buffer {
  const bytes = Buffer.alloc(length);
  for (const [at, value] of Object.entries(u64s)) bytes.writeBigUInt64LE(BigInt(value), Number(at));
  for (const [at, value] of Object.entries(u32s)) bytes.writeUInt32LE(value, Number(at));
  return bytes;
}

export function replyHeader({ unique }: Request, errno: number, body: Buffer): Buffer {
  const header = Buffer.allocUnsafe(REPLY_HEADER_BYTES);
  header.writeUInt32LE(REPLY_HEADER_BYTES + body.length, 0);
  header.writeInt32LE(-errno, 4);
  header.writeBigUInt64LE(unique, 8);
  return header;
}

/** It asks for no write-back cache, so that each write reaches us, and leaves locks to the kernel. */
export function initReply(request: Request): Buffer {
  const [readAhead, flags] = [request.u32(8), request.u32(12) & (BIG_WRITES | MAX_PAGES)];
  const pages = LONGEST_WRITE_BYTES / BLOCK_BYTES;
  return struct(64, {}, { 0: 7, 4: 31, 8: readAhead, 12: flags, 20: LONGEST_WRITE_BYTES, 24: 1, 28: pages });
}

function attributesOf({ id, contents, linkTarget = '', permissions, modifiedMs, links }: Inode): Buffer {
  const size = contents?.size ?? Buffer.byteLength(linkTarget);
  const [seconds, nanoseconds] = [Math.floor(modifiedMs / 1000), Math.floor((modifiedMs % 1000) * 1e6)];
  const { mode, uid, gid } = permissions;
  return struct(
    88,
    { 0: id, 8: size, 16: Math.ceil(size / SECTOR_BYTES), 24: seconds, 32: seconds, 40: seconds },
    {
      48: nanoseconds,
      52: nanoseconds,
      56: nanoseconds,
      60: mode,
      64: links,
      68: uid,
      72: gid,
      80: BLOCK_BYTES,
    },
  );
}

/** The kernel may keep neither names nor attributes for any time, since a power cut changes them behind its back. */
export function entryReply(inode: Inode): Buffer {
  return Buffer.concat([struct(40, { 0: inode.id }), attributesOf(inode)]);
}

export function attributesReply(inode: Inode): Buffer {
  return Buffer.concat([struct(16, {}), attributesOf(inode)]);
}

/** With no flags, the kernel drops the pages that it has of the file. */
export function openReply(handle: number): Buffer {
  return struct(16, { 0: handle });
}

export function writeReply(length: number): Buffer {
  return struct(8, {}, { 0: length });
}

export function statfsReply({ blocks, bfree, bavail, files, ffree, bsize }: StatsFs): Buffer {
  const counts = { 0: blocks, 8: bfree, 16: bavail, 24: files, 32: ffree };
  return struct(80, counts, { 40: bsize, 44: LONGEST_NAME_BYTES, 48: bsize });
}

/** `next` is the position of the entry after it. */
export function folderEntry(name: string, { id, permissions }: Inode, next: number): Buffer {
  const length = Buffer.byteLength(name);
  const padded = 24 + Math.ceil(length / 8) * 8;
  const bytes = struct(padded, { 0: id, 8: next }, { 16: length, 20: permissions.mode >> 12 });
  bytes.write(name, 24);
  return bytes;
}
