/** Where a bit is flipped or a file is cut. The same files and seed always give the same place. */
import type { DataChange } from '../../../faults/primitives.ts';
import { Random } from '../../../model/random.ts';
import { pathMatcher } from '../../../model/sequence/file.ts';

/** A write that is torn loses about a page. */
const LONGEST_DRAWN_CUT_BYTES = 4096;

/** From `start` up to, but not including, `end`. */
export type Extent = [start: number, end: number];

export interface DataFile {
  /** Absolute, as the member sees it. */
  readonly path: string;
  readonly size: number;
  /** All but its long runs of zeros, in order. A log is often allocated ahead, and damage there would do nothing. */
  readonly written: readonly Extent[];
}

export type Damage =
  | { readonly action: 'flip'; readonly path: string; readonly offset: number; readonly bit: number }
  | { readonly action: 'truncate'; readonly path: string; readonly size: number; readonly cutBytes: number };

/** Nothing if no file suits. */
export function chooseDamage(
  files: readonly DataFile[],
  change: Exclude<DataChange, { change: 'wipe' }>,
): Damage | undefined {
  const random = new Random(change.seed);
  const isMatch = pathMatcher(change.path);
  const offset = change.change === 'flip-bit' ? change.offset : undefined;
  const suitable = files
    .filter(({ path, size }) => isMatch(path) && size > (offset ?? 0))
    .sort((a, b) => (a.path < b.path ? -1 : 1));
  if (suitable.length === 0) return undefined;

  const withData = suitable.filter(({ written }) => written.length > 0);
  const { path, size, written } = random.pick(withData.length > 0 ? withData : suitable);
  const extents: readonly Extent[] = written.length > 0 ? written : [[0, size]];
  if (change.change === 'flip-bit') {
    return { action: 'flip', path, offset: offset ?? pickByte(extents, random), bit: random.integer(0, 7) };
  }
  const end = extents.at(-1)?.[1] ?? size;
  const wanted = change.bytes ?? Math.round(random.logUniform(1, Math.min(end, LONGEST_DRAWN_CUT_BYTES)));
  const cutBytes = Math.min(wanted, end);
  return { action: 'truncate', path, size: end - cutBytes, cutBytes };
}

export function describeDamage(damage: Damage): string {
  return damage.action === 'flip'
    ? `flipped bit ${damage.bit} of byte ${damage.offset} of ${damage.path}`
    : `cut ${damage.path} at byte ${damage.size}, ${damage.cutBytes} before the end of what was written`;
}

/** Every byte of the extents is equally likely. */
function pickByte(extents: readonly Extent[], random: Random): number {
  const total = extents.reduce((sum, [start, end]) => sum + end - start, 0);
  let offset = random.integer(0, total - 1);
  let previousEnd = 0;
  for (const [start, end] of extents) {
    offset += start - previousEnd;
    if (offset < end) break;
    previousEnd = end;
  }
  return offset;
}
