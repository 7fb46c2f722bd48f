/**
 * One member's file system, and what a power cut leaves of it. It follows ext4 with its default options, and where that
 * leaves a doubt it keeps the data. As with any file system, the kernel has checked types and rights beforehand.
 */
import assert from 'node:assert';
import type { Random } from '../../../model/random.ts';
import type { Contents } from './contents.ts';
import type { Body, Entry, Inode, Permissions } from './inode.ts';
import { Journal } from './journal.ts';

/** Linux looks this often for data that has waited for 30 seconds, and ext4 commits its journal as often. */
export const TICK_MS = 5000;
const TICKS_UNTIL_WRITTEN = 30_000 / TICK_MS;

/** An operation fails with this `errno`. */
export class FileError extends Error {
  constructor(readonly code: 'ENOENT' | 'ENOTEMPTY' | 'ENOSYS' | 'EINVAL' | 'EOPNOTSUPP' | 'ENAMETOOLONG') {
    super(code);
  }
}

export class Disk {
  readonly #journal = new Journal();
  readonly #inodes = new Map<number, Inode>();
  /** The files with unsynced bytes, and the tick at which each got its first. */
  readonly #dirtySince = new Map<Inode, number>();
  /** Those that have lost their last name, but may be open or get it back. */
  readonly #orphans = new Set<Inode>();
  #ticks = 0;
  /** FUSE keeps 1 for the root of each mount. */
  #lastId = 1;

  inode(id: number): Inode {
    return this.#inodes.get(id) ?? fail('ENOENT');
  }

  find(entry: Entry): Inode {
    const inode = childrenOf(entry.folder).get(entry.name) ?? fail('ENOENT');
    inode.entry = entry;
    return inode;
  }

  /** Without an entry, it makes a root. */
  create(entry: Entry | undefined, permissions: Permissions, body: Body): Inode {
    const { transaction } = this.#journal;
    const counts = { links: 0, references: 0, changedIn: transaction, resizedIn: transaction };
    const inode = { id: ++this.#lastId, permissions, modifiedMs: 0, ...counts, ...body };
    this.#inodes.set(inode.id, inode);
    if (entry) this.link(entry, inode);
    else inode.links = 1;
    return inode;
  }

  link(entry: Entry, inode: Inode): void {
    this.#changeEntries([entry, inode]);
  }

  unlink(entry: Entry): void {
    checkEmpty(this.find(entry));
    this.#changeEntries([entry, undefined]);
  }

  rename(from: Entry, to: Entry): void {
    const inode = this.find(from);
    const replaced = childrenOf(to.folder).get(to.name);
    if (replaced === inode) return;
    if (replaced) checkEmpty(replaced);
    // ext4 spares the programs that replace a file without syncing the new one.
    if (replaced?.contents) this.#flushWithJournal(inode);
    this.#changeEntries([from, undefined], [to, inode]);
  }

  setPermissions(inode: Inode, permissions: Permissions): void {
    const before = inode.permissions;
    inode.permissions = permissions;
    inode.changedIn = this.#journal.transaction;
    this.#journal.add(() => {
      inode.permissions = before;
      return 0;
    });
  }

  write(inode: Inode, offset: number, bytes: Buffer): void {
    if (!this.#dirtySince.has(inode)) this.#dirtySince.set(inode, this.#ticks);
    inode.changedIn = this.#journal.transaction;
    if (offset + bytes.length > contentsOf(inode).size) inode.resizedIn = this.#journal.transaction;
    contentsOf(inode).write(offset, bytes);
  }

  truncate(inode: Inode, size: number): void {
    inode.changedIn = this.#journal.transaction;
    inode.wasEmptied ||= size === 0;
    if (size === contentsOf(inode).size) return;
    inode.resizedIn = this.#journal.transaction;
    this.#journal.add(contentsOf(inode).resize(size));
  }

  /** Even within the file's size it may take room, which `fdatasync` then waits for. */
  allocate(inode: Inode, end: number): void {
    inode.changedIn = inode.resizedIn = this.#journal.transaction;
    if (end > contentsOf(inode).size) this.truncate(inode, end);
  }

  /** ext4 also spares the programs that rewrite a file in place. */
  close(inode: Inode): void {
    if (inode.wasEmptied) this.#flushWithJournal(inode);
    inode.wasEmptied = false;
  }

  /** Where a sync needs the journal, all that the journal holds goes with it, whichever files that concerns. */
  sync(inode: Inode, { isDataOnly = false } = {}): void {
    const { contents } = inode;
    const awaited = isDataOnly ? inode.resizedIn : inode.changedIn;
    const needsJournal = !contents || contents.needsRoom || awaited === this.#journal.transaction;
    contents?.flush();
    this.#dirtySince.delete(inode);
    if (needsJournal) this.#commit();
  }

  syncAll(): void {
    for (const inode of this.#dirtySince.keys()) this.sync(inode);
    this.#commit();
  }

  /** Does what the kernel does by itself every `TICK_MS`. */
  tick(): void {
    this.#ticks++;
    for (const [inode, since] of this.#dirtySince) {
      if (this.#ticks - since > TICKS_UNTIL_WRITTEN) this.sync(inode);
    }
    this.#commit();
  }

  /** Loses all that is not on the disk, or with `random` a part. Gives how many written bytes are gone. */
  cutPower(random?: Random): number {
    const journal = this.#journal.cut(random);
    let { lostBytes } = journal;
    // Bytes in new blocks show only through a later transaction, so none is kept where an earlier one is lost.
    for (const inode of this.#dirtySince.keys()) {
      lostBytes += contentsOf(inode).lose(journal.isWhole ? random : undefined);
    }
    this.#dirtySince.clear();
    this.#commit();
    return lostBytes;
  }

  #commit(): void {
    this.#journal.commit();
    for (const inode of this.#orphans) {
      if (inode.links === 0 && inode.references > 0) continue;
      this.#orphans.delete(inode);
      if (inode.links > 0) continue;
      this.#inodes.delete(inode.id);
      this.#dirtySince.delete(inode);
      inode.contents?.close();
    }
  }

  #flushWithJournal(inode: Inode): void {
    if (!inode.contents?.needsRoom) return;
    inode.changedIn = inode.resizedIn = this.#journal.transaction;
    this.#journal.add(inode.contents.flush());
  }

  /** The changes are kept or lost together. */
  #changeEntries(...changes: [Entry, Inode | undefined][]): void {
    const before = changes.map(([entry, inode]) => [entry, this.#setEntry(entry, inode)] as const);
    this.#journal.add(() => {
      for (const [entry, inode] of before.toReversed()) this.#setEntry(entry, inode);
      return 0;
    });
  }

  /** Gives what the entry named before. */
  #setEntry(entry: Entry, inode: Inode | undefined): Inode | undefined {
    const children = childrenOf(entry.folder);
    const before = children.get(entry.name);
    if (before) {
      children.delete(entry.name);
      before.changedIn = this.#journal.transaction;
      if (--before.links === 0) this.#orphans.add(before);
    }
    if (inode) {
      children.set(entry.name, inode);
      inode.changedIn = this.#journal.transaction;
      inode.links++;
      inode.entry = entry;
    }
    return before;
  }
}

export function contentsOf({ contents }: Inode): Contents {
  return contents ?? assert.fail('not a file');
}

export function childrenOf({ children }: Inode): Map<string, Inode> {
  return children ?? assert.fail('not a folder');
}

export function fail(code: FileError['code']): never {
  throw new FileError(code);
}

function checkEmpty({ children }: Inode): void {
  if (children?.size) fail('ENOTEMPTY');
}
