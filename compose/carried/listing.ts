/** Lists the files and folders under a path that a project uses. */
import { accessSync, constants, existsSync, readdirSync, realpathSync, statSync, type Stats } from 'node:fs';
import { basename, join } from 'node:path';
import { isKernelPath, isWithin } from '../../deployment/paths.ts';
import { ATTACHMENTS_FOLDER, type CarriedFile } from '../../model/records/carried-cluster.ts';

const MOST_ENTRIES = 1000;
const MOST_BYTES = 256 * 2 ** 20;

const NEVER_NEEDED = ['.git', 'conan-runs', ATTACHMENTS_FOLDER];
const SIGNS_OF_A_RUN = ['trace.jsonl', 'rounds.jsonl', 'replays'];

/** Every machine has its own of these, and a service that mounts one means that of the machine it runs on. */
const SYSTEM_PATH =
  /^\/(usr(?!\/local\/)|s?bin|lib(32|64)?|nix|(var\/)?run|etc\/(localtime|timezone|passwd|group|hosts|resolv\.conf|machine-id|ssl\/certs))(\/|$)|^\/$/;

export interface Entry {
  readonly path: string;
  readonly stats: Stats;
  readonly withheld?: CarriedFile['withheld'];
}

export function isSystemPath(path: string): boolean {
  return isKernelPath(path) || SYSTEM_PATH.test(path);
}

/** The root comes first. If it holds too much, it is listed alone, as withheld. */
export function listingOf(root: string): Entry[] {
  const entries = entryAt(root);
  let bytes = 0;
  // An array's iterator reaches what is added meanwhile.
  for (const { path, stats, withheld } of entries) {
    if (stats.isDirectory() && !withheld) {
      for (const child of childrenOf(path, realpathSync(root))) entries.push(...entryAt(child));
    }
    bytes += stats.size;
    if (entries.length > MOST_ENTRIES || bytes > MOST_BYTES) {
      return [{ path: root, stats: statSync(root), withheld: 'too-large' }];
    }
  }
  return entries;
}

function childrenOf(folder: string, root: string): string[] {
  return (
    readdirSync(folder)
      .sort()
      .map((name) => join(folder, name))
      .filter((path) => !NEVER_NEEDED.includes(basename(path)) && !isRunFolder(path))
      // In a container, a link that leads out of the mount would not reach this machine's file.
      .filter((path) => existsSync(path) && isWithin(root, realpathSync(path)))
  );
}

function isRunFolder(path: string): boolean {
  return SIGNS_OF_A_RUN.some((name) => existsSync(join(path, name)));
}

/** None for a socket, a device, or a path that is not there. */
function entryAt(path: string): Entry[] {
  const stats = existsSync(path) ? statSync(path, { throwIfNoEntry: false }) : undefined;
  if (!stats?.isFile() && !stats?.isDirectory()) return [];
  try {
    accessSync(path, constants.R_OK);
    return [{ path, stats }];
  } catch {
    return [{ path, stats, withheld: 'unreadable' }];
  }
}
