/** Answers the kernel's requests on one mount from a member's disk. The numbers are offsets in a request's body. */
import { constants, statfsSync } from 'node:fs';
import { constants as osConstants } from 'node:os';
import { codeOf } from '../../../model/errors.ts';
import type { FileOperation } from '../../../model/sequence/file.ts';
import { childrenOf, contentsOf, fail, type Disk } from '../model/disk.ts';
import { namesOf, type Body, type Entry, type Inode } from '../model/inode.ts';
import type { Backing } from './backing.ts';
import type { Errno } from './connection.ts';
import * as wire from './wire.ts';
import { EMPTY, type Operation, type Request } from './wire.ts';

const { S_IFMT, S_IFREG, S_IFDIR, S_IFLNK } = constants;
const SET_GROUP_ID = 0o2000;

/** Which fields of a `setattr` count. */
const SETS = { mode: 1, uid: 2, gid: 4, size: 8, modified: 32 };
const SYNCS_DATA_ONLY = 1;
const WRITES_MAPPED_PAGES = 1;
const ALLOCATES_BEYOND_SIZE = 1;

/** A request that a trigger can name. Its paths are lists of names from the mount's root. */
export interface Change {
  readonly operation: FileOperation;
  readonly paths: readonly (readonly string[])[];
}

export class FileSystem {
  readonly #root: Inode;
  /** What each open folder held when its reading began, so that removing entries makes the reader skip none. */
  readonly #listings = new Map<number, Buffer[]>();
  #lastHandle = 0;
  #lastHandleBeforeCut = 0;

  constructor(
    private readonly disk: Disk,
    private readonly backing: Backing,
  ) {
    this.#root = backing.loadInto(disk);
  }

  /** Nothing for a request that takes no answer. */
  answer(request: Request): Buffer | Errno | undefined {
    try {
      return request.operation ? this.#handlers[request.operation](request) : 'ENOSYS';
    } catch (error) {
      const code = codeOf(error);
      if (typeof code === 'string' && code in osConstants.errno) return code as Errno;
      throw error;
    }
  }

  changeOf(request: Request): Change | undefined {
    const of = (operation: FileOperation, ...entries: (Entry | undefined)[]): Change => ({
      operation,
      paths: entries.map(namesOf),
    });
    switch (request.operation) {
      case 'write':
        // The kernel writes mapped pages when it likes, and for no thread that could be killed meanwhile.
        return isOfMappedPages(request) ? undefined : of('write', this.#inode(request).entry);
      case 'fsync':
      case 'fsyncdir':
        return of('sync', this.#inode(request).entry);
      case 'rename':
        return of('rename', ...this.#renamed(request));
      case 'unlink':
      case 'rmdir':
        return of('unlink', this.#entry(request, 0));
      default:
        return undefined;
    }
  }

  /** After a power cut: the pages that were mapped before it must not reach the disk late. */
  dropMappedPages(): void {
    this.#lastHandleBeforeCut = this.#lastHandle;
  }

  readonly #handlers: Record<Operation, (request: Request) => Buffer | undefined> = {
    init: wire.initReply,
    statfs: () => wire.statfsReply(statfsSync(this.backing.folder)),
    lookup: (request) => this.#introduce(this.disk.find(this.#entry(request, 0))),
    forget: (request) => this.#forget(request.inodeId, request.u64(0)),
    batchForget: (request) => {
      for (let at = 8; at < request.body.length; at += 16) this.#forget(request.u64(at), request.u64(at + 8));
      return undefined;
    },
    getattr: (request) => wire.attributesReply(this.#inode(request)),
    setattr: (request) => this.#setAttributes(request),
    readlink: (request) => Buffer.from(this.#inode(request).linkTarget ?? fail('EINVAL')),

    create: (request) => Buffer.concat([this.#create(request, 16, request.u32(4)), this.#open()]),
    mknod: (request) => this.#create(request, 16, request.u32(0)),
    mkdir: (request) => this.#create(request, 8, S_IFDIR | request.u32(0), { children: new Map() }),
    symlink: (request) => this.#create(request, 0, S_IFLNK | 0o777, { linkTarget: request.name(0, 1) }),
    link: (request) => {
      const inode = this.disk.inode(request.u64(0));
      this.disk.link(this.#entry(request, 8), inode);
      return this.#introduce(inode, this.#inode(request));
    },
    unlink: (request) => this.#unlink(request),
    rmdir: (request) => this.#unlink(request),
    rename: (request) => {
      const [from, to] = this.#renamed(request);
      this.disk.rename(from, to);
      return touch(from.folder, to.folder);
    },

    open: () => this.#open(),
    read: (request) => contentsOf(this.#inode(request)).read(request.u64(8), request.u32(16)),
    write: (request) => this.#write(request),
    fallocate: (request) => this.#allocate(request),
    // The kernel also sends one after each write to a file that was opened with O_SYNC or O_DSYNC.
    fsync: (request) => this.#sync(request),
    release: (request) => {
      this.disk.close(this.#inode(request));
      return EMPTY;
    },

    opendir: () => this.#open(),
    readdir: (request) => this.#list(request),
    fsyncdir: (request) => this.#sync(request),
    releasedir: (request) => {
      this.#listings.delete(request.u64(0));
      return EMPTY;
    },
  };

  #byId(id: number): Inode {
    return id === wire.ROOT_ID ? this.#root : this.disk.inode(id);
  }

  #inode({ inodeId }: Request): Inode {
    return this.#byId(inodeId);
  }

  #entry(request: Request, nameOffset: number): Entry {
    return { folder: this.#inode(request), name: request.name(nameOffset) };
  }

  #renamed(request: Request): [from: Entry, to: Entry] {
    return [this.#entry(request, 8), { folder: this.#byId(request.u64(0)), name: request.name(8, 1) }];
  }

  /** Tells the kernel of an inode, which must then last until the kernel has forgotten it. */
  #introduce(inode: Inode, ...modified: Inode[]): Buffer {
    touch(...modified);
    inode.references++;
    return wire.entryReply(inode);
  }

  #forget(id: number, references: number): undefined {
    this.#byId(id).references -= references;
  }

  #open(): Buffer {
    return wire.openReply(++this.#lastHandle);
  }

  #create(request: Request, nameOffset: number, mode: number, body: Body = {}): Buffer {
    const entry = this.#entry(request, nameOffset);
    if (Buffer.byteLength(entry.name) > wire.LONGEST_NAME_BYTES) fail('ENAMETOOLONG');
    const above = entry.folder.permissions;
    const inherited = above.mode & SET_GROUP_ID;
    const gid = inherited ? above.gid : request.gid;
    const permissions = { mode: body.children ? mode | inherited : mode, uid: request.uid, gid };
    const isFile = (mode & S_IFMT) === S_IFREG;
    const inode = this.disk.create(entry, permissions, isFile ? { contents: this.backing.newFile() } : body);
    return this.#introduce(inode, inode, entry.folder);
  }

  #unlink(request: Request): Buffer {
    this.disk.unlink(this.#entry(request, 0));
    return touch(this.#inode(request));
  }

  #setAttributes(request: Request): Buffer {
    const inode = this.#inode(request);
    const sets = request.u32(0);
    if (sets & SETS.size) {
      this.disk.truncate(inode, request.u64(16));
      touch(inode);
    }
    if (sets & SETS.modified) inode.modifiedMs = request.u64(40) * 1000 + request.u32(60) / 1e6;
    if (sets & (SETS.mode | SETS.uid | SETS.gid)) {
      const { mode, uid, gid } = inode.permissions;
      this.disk.setPermissions(inode, {
        mode: sets & SETS.mode ? request.u32(68) : mode,
        uid: sets & SETS.uid ? request.u32(76) : uid,
        gid: sets & SETS.gid ? request.u32(80) : gid,
      });
    }
    return wire.attributesReply(inode);
  }

  #write(request: Request): Buffer {
    const bytes = request.body.subarray(40);
    if (!isOfMappedPages(request) || request.u64(0) > this.#lastHandleBeforeCut) {
      this.disk.write(this.#inode(request), request.u64(8), bytes);
      touch(this.#inode(request));
    }
    return wire.writeReply(bytes.length);
  }

  #allocate(request: Request): Buffer {
    const [inode, end, mode] = [this.#inode(request), request.u64(8) + request.u64(16), request.u32(24)];
    if (mode & ~ALLOCATES_BEYOND_SIZE) fail('EOPNOTSUPP');
    this.disk.allocate(inode, mode === ALLOCATES_BEYOND_SIZE ? 0 : end);
    return EMPTY;
  }

  #sync(request: Request): Buffer {
    this.disk.sync(this.#inode(request), { isDataOnly: (request.u32(8) & SYNCS_DATA_ONLY) !== 0 });
    return EMPTY;
  }

  #list(request: Request): Buffer {
    const [handle, position] = [request.u64(0), request.u64(8)];
    const listing = (position > 0 && this.#listings.get(handle)) || listingOf(this.#inode(request));
    this.#listings.set(handle, listing);
    let room = request.u32(16);
    const rest = listing.slice(position);
    const tooMany = rest.findIndex(({ length }) => (room -= length) < 0);
    return Buffer.concat(tooMany < 0 ? rest : rest.slice(0, tooMany));
  }
}

function isOfMappedPages(write: Request): boolean {
  return (write.u32(20) & WRITES_MAPPED_PAGES) !== 0;
}

function listingOf(folder: Inode): Buffer[] {
  const entries = [['.', folder], ['..', folder.entry?.folder ?? folder], ...childrenOf(folder)] as const;
  return entries.map(([name, inode], index) => wire.folderEntry(name, inode, index + 1));
}

function touch(...inodes: Inode[]): Buffer {
  for (const inode of inodes) inode.modifiedMs = Date.now();
  return EMPTY;
}
