/**
 * Reads or changes a member's data, through the member's own mounts, and prints its answer as JSON. Its text is handed
 * to `node --eval`, so it imports only Node's own modules.
 */
import * as fs from 'node:fs';
import { join } from 'node:path';
import type { Damage, DataFile, Extent } from './damage.ts';
import type { DataPlaces } from './places.ts';

export type DataOrder = Damage | ({ readonly action: 'list' | 'empty' } & DataPlaces);

const SECTOR_BYTES = 512;
const CHUNK_BYTES = 2048 * SECTOR_BYTES;
const ZEROS = Buffer.alloc(SECTOR_BYTES);

function withFile<Result>(path: string, flags: string, use: (file: number) => Result): Result {
  const file = fs.openSync(path, flags);
  try {
    return use(file);
  } finally {
    fs.closeSync(file);
  }
}

/** Synced, so that a later power loss does not undo it. */
function change(path: string, flags: string, edit: (file: number) => void): void {
  withFile(path, flags, (file) => {
    edit(file);
    fs.fsyncSync(file);
  });
}

function entriesOf(folder: string, spared: readonly string[]): { path: string; stats: fs.Stats }[] {
  return fs
    .readdirSync(folder)
    .map((name) => join(folder, name))
    .filter((path) => !spared.includes(path))
    .map((path) => ({ path, stats: fs.lstatSync(path) }));
}

function writtenExtents(file: number): Extent[] {
  const extents: Extent[] = [];
  const chunk = Buffer.alloc(CHUNK_BYTES);
  for (let base = 0, length; (length = fs.readSync(file, chunk, 0, CHUNK_BYTES, base)) > 0; base += length) {
    for (let start = 0; start < length; start += SECTOR_BYTES) {
      const sector = chunk.subarray(start, Math.min(start + SECTOR_BYTES, length));
      if (ZEROS.compare(sector, 0, sector.length, 0, sector.length) === 0) continue;
      const end = base + start + sector.findLastIndex((byte) => byte !== 0) + 1;
      const last = extents.at(-1);
      if (last && base + start - last[1] < SECTOR_BYTES) last[1] = end;
      else extents.push([base + start, end]);
    }
  }
  return extents;
}

function list(folder: string, spared: readonly string[]): DataFile[] {
  return entriesOf(folder, spared).flatMap(({ path, stats }) => {
    if (stats.isDirectory()) return list(path, spared);
    return stats.isFile() ? { path, size: stats.size, written: withFile(path, 'r', writtenExtents) } : [];
  });
}

/** Returns how many files it removed. A folder that is a mount, or holds something spared, has to stay. */
function empty(folder: string, spared: readonly string[]): number {
  let removed = 0;
  change(folder, 'r', () => {
    for (const { path, stats } of entriesOf(folder, spared)) {
      if (stats.isDirectory()) {
        removed += empty(path, spared);
        removeIfPossible(path);
      } else {
        fs.unlinkSync(path);
        removed++;
      }
    }
  });
  return removed;
}

function removeIfPossible(folder: string): void {
  try {
    fs.rmdirSync(folder);
  } catch (error) {
    if (!['ENOTEMPTY', 'EBUSY'].includes((error as NodeJS.ErrnoException).code ?? '')) throw error;
  }
}

function flip(file: number, offset: number, bit: number): void {
  const byte = Buffer.alloc(1);
  fs.readSync(file, byte, 0, 1, offset);
  fs.writeSync(file, Buffer.of(byte.readUInt8() ^ (1 << bit)), 0, 1, offset);
}

function carryOut(order: DataOrder): unknown {
  if (order.action === 'flip') return change(order.path, 'r+', (file) => flip(file, order.offset, order.bit));
  if (order.action === 'truncate') {
    return change(order.path, 'r+', (file) => fs.ftruncateSync(file, order.size));
  }
  const { action, spared } = order;
  const folders = order.folders.filter((folder) => fs.existsSync(folder) && !spared.includes(folder));
  if (action === 'list') return folders.flatMap((folder) => list(folder, spared));
  return folders.reduce((removed, folder) => removed + empty(folder, spared), 0);
}

try {
  console.log(JSON.stringify(carryOut(JSON.parse(process.argv[1] ?? '') as DataOrder) ?? null));
} catch (error) {
  // Node would print this program's text with it.
  console.error(String(error));
  process.exitCode = 1;
}
