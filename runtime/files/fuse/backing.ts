/** The real folder that a mount covers. The bytes of the mount's files pass through to files there. */
import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { Contents, type Store } from '../model/contents.ts';
import type { Disk } from '../model/disk.ts';
import type { Body, Entry, Inode } from '../model/inode.ts';

export class Backing {
  /** Leads to the folder even once it is covered. */
  readonly folder: string;

  constructor(path: string) {
    this.folder = `/proc/self/fd/${fs.openSync(path, 'r')}`;
  }

  /** Puts what the folder holds on the disk, as if long ago, and gives its root. */
  loadInto(disk: Disk): Inode {
    const loaded = new Map<bigint, Inode>();
    const load = (path: string, entry?: Entry): Inode => {
      const stats = fs.lstatSync(path, { bigint: true });
      const linked = loaded.get(stats.ino);
      if (linked && entry && stats.isFile()) {
        disk.link(entry, linked);
        return linked;
      }
      const permissions = { mode: Number(stats.mode), uid: Number(stats.uid), gid: Number(stats.gid) };
      const inode = disk.create(entry, permissions, bodyOf(path, stats));
      inode.modifiedMs = Number(stats.mtimeMs);
      loaded.set(stats.ino, inode);
      const names = stats.isDirectory() ? fs.readdirSync(path) : [];
      for (const name of names) load(`${path}/${name}`, { folder: inode, name });
      return inode;
    };
    const root = load(`${this.folder}/.`);
    disk.syncAll();
    return root;
  }

  /** Names are the model's business, so the real file has none. */
  newFile(): Contents {
    const path = `${this.folder}/${randomUUID()}`;
    const file = fs.openSync(path, 'wx+');
    fs.unlinkSync(path);
    return new Contents(storeIn(file));
  }
}

function bodyOf(path: string, stats: fs.BigIntStats): Body {
  if (stats.isDirectory()) return { children: new Map() };
  if (stats.isSymbolicLink()) return { linkTarget: fs.readlinkSync(path) };
  return stats.isFile()
    ? { contents: new Contents(storeIn(fs.openSync(path, 'r+')), Number(stats.size)) }
    : {};
}

function storeIn(file: number): Store {
  return {
    read(offset, length) {
      const bytes = Buffer.allocUnsafe(length);
      return bytes.fill(0, fs.readSync(file, bytes, 0, length, offset));
    },
    write(offset, bytes) {
      let done = 0;
      while (done < bytes.length) done += fs.writeSync(file, bytes, done, bytes.length - done, offset + done);
    },
    resize: (size) => fs.ftruncateSync(file, size),
    close: () => fs.closeSync(file),
  };
}
