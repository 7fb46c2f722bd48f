import type { Contents } from './contents.ts';

export interface Permissions {
  /** With the bits of the file's type. */
  readonly mode: number;
  readonly uid: number;
  readonly gid: number;
}

/** A name in a folder. */
export interface Entry {
  readonly folder: Inode;
  readonly name: string;
}

/** What an inode holds, by its type. A socket or a named pipe holds nothing. */
export interface Body {
  readonly contents?: Contents;
  readonly children?: Map<string, Inode>;
  readonly linkTarget?: string;
}

export interface Inode extends Body {
  readonly id: number;
  permissions: Permissions;
  modifiedMs: number;
  /** How many entries name it. */
  links: number;
  /** How often the kernel has been told of it, and has not forgotten. */
  references: number;
  /** Its latest name. A root has none. */
  entry?: Entry;
  /** The last transaction that `fsync` has to wait for, and the last that `fdatasync` has to. */
  changedIn: number;
  resizedIn: number;
  /** Whether it was cut to nothing since it was last closed. */
  wasEmptied?: boolean;
}

/** The names that lead from the root to an entry. */
export function namesOf(entry: Entry | undefined): string[] {
  return entry ? [...namesOf(entry.folder.entry), entry.name] : [];
}
