/** The bytes of one file: those that its readers see, and those that a power cut would leave. */
import type { Random } from '../../../model/random.ts';
import type { Undo } from './journal.ts';

export const BLOCK_BYTES = 4096;

/** A disk writes a sector wholly or not at all. */
export const SECTOR_BYTES = 512;

const ZEROS: Buffer = Buffer.alloc(BLOCK_BYTES);

/** Where the bytes that readers see are kept. */
export interface Store {
  /** Zeros where the file has no bytes. */
  read(offset: number, length: number): Buffer;
  write(offset: number, bytes: Buffer): void;
  resize(size: number): void;
  close(): void;
}

/** A block that was written since the last sync. */
interface DirtyBlock {
  /** What the disk has in its place. */
  readonly old: Buffer;
  /** The part that was written, as offsets in the block. */
  readonly from: number;
  readonly to: number;
}

/** By the block's offset in the file. */
type DirtyBlocks = Map<number, DirtyBlock>;

export class Contents {
  #size: number;
  #sizeOnDisk: number;
  /** Only zeros follow. A log that is allocated ahead need not be read to learn that. */
  #dataEnd: number;
  #dirty: DirtyBlocks = new Map();

  constructor(
    private readonly store: Store,
    size = 0,
  ) {
    this.#size = this.#sizeOnDisk = this.#dataEnd = size;
  }

  get size(): number {
    return this.#size;
  }

  /** Whether its unsynced bytes need room on the disk, which only the journal can give. Zeros are taken for a hole. */
  get needsRoom(): boolean {
    return [...this.#dirty.values()].some(({ old }) => old === ZEROS);
  }

  read(offset: number, length: number): Buffer {
    return this.store.read(offset, Math.max(0, Math.min(length, this.#size - offset)));
  }

  write(offset: number, bytes: Buffer): void {
    const end = offset + bytes.length;
    for (const start of blocksBetween(offset, end)) {
      const known = this.#dirty.get(start);
      this.#dirty.set(start, {
        old: this.#blockOnDisk(start),
        from: Math.min(known?.from ?? BLOCK_BYTES, Math.max(offset - start, 0)),
        to: Math.max(known?.to ?? 0, Math.min(end - start, BLOCK_BYTES)),
      });
    }
    this.store.write(offset, bytes);
    this.#size = Math.max(this.#size, end);
    this.#dataEnd = Math.max(this.#dataEnd, end);
  }

  /** The new size is on the disk unless the journal takes it back. */
  resize(size: number): Undo {
    const cutOff: DirtyBlocks = new Map();
    for (const start of blocksBetween(size, Math.min(this.#dataEnd, this.#sizeOnDisk))) {
      const old = this.#blockOnDisk(start);
      if (old !== ZEROS) cutOff.set(start, { old, from: 0, to: 0 });
    }
    const undo = this.#returnTo(cutOff, this.#sizeOnDisk);
    this.store.resize(size);
    for (const [start, block] of this.#dirty) {
      if (start >= size) this.#dirty.delete(start);
      else if (start + BLOCK_BYTES > size) this.#dirty.set(start, clipped(block, size - start));
    }
    this.#size = this.#sizeOnDisk = size;
    this.#dataEnd = Math.min(this.#dataEnd, size);
    return undo;
  }

  /** Puts all bytes on the disk. */
  flush(): Undo {
    const undo = this.#returnTo(this.#dirty, this.#sizeOnDisk);
    this.#dirty = new Map();
    this.#sizeOnDisk = this.#size;
    return undo;
  }

  /**
   * Loses all unsynced bytes, and gives their number. With `random`, a block within the old size may be kept or torn,
   * and what was appended is kept up to some block.
   */
  lose(random?: Random): number {
    const size = random ? this.#drawSize(random) : this.#sizeOnDisk;
    let lostBytes = 0;
    for (const [start, { old, from, to }] of this.#dirty) {
      const isAppended = size > this.#sizeOnDisk && start + BLOCK_BYTES > this.#sizeOnDisk;
      const drawn = isAppended ? BLOCK_BYTES : random ? drawKeptBytes(random) : 0;
      const kept = Math.max(0, Math.min(drawn, size - start));
      if (kept < BLOCK_BYTES && start + kept < size) this.store.write(start + kept, old.subarray(kept));
      lostBytes += Math.max(0, to - Math.max(from, kept));
    }
    this.store.resize(size);
    this.#size = size;
    this.flush();
    return lostBytes;
  }

  close(): void {
    this.store.close();
  }

  #drawSize(random: Random): number {
    const drawn = random.integer(this.#sizeOnDisk, this.#size);
    return random.pick([Math.max(this.#sizeOnDisk, drawn - (drawn % BLOCK_BYTES)), this.#size]);
  }

  #blockOnDisk(start: number): Buffer {
    const known = this.#dirty.get(start)?.old ?? (start >= this.#dataEnd ? ZEROS : undefined);
    if (known) return known;
    const block = this.store.read(start, BLOCK_BYTES);
    return block.equals(ZEROS) ? ZEROS : block;
  }

  /** The way back to an earlier state of the disk, which had this size and differed in these blocks. */
  #returnTo(blocks: DirtyBlocks, size: number): Undo {
    return () => {
      const lostSince = this.lose();
      this.#dirty = blocks;
      this.#sizeOnDisk = size;
      this.#dataEnd = Math.max(this.#dataEnd, size);
      return lostSince + this.lose();
    };
  }
}

function* blocksBetween(offset: number, end: number): Generator<number> {
  if (offset >= end) return;
  for (let start = offset - (offset % BLOCK_BYTES); start < end; start += BLOCK_BYTES) yield start;
}

function clipped({ old, from, to }: DirtyBlock, length: number): DirtyBlock {
  return {
    old: old === ZEROS ? ZEROS : Buffer.from(old).fill(0, length),
    from: Math.min(from, length),
    to: Math.min(to, length),
  };
}

/** None of a block, all of it, or its first sectors. */
function drawKeptBytes(random: Random): number {
  return random.pick([0, BLOCK_BYTES, SECTOR_BYTES * random.integer(1, BLOCK_BYTES / SECTOR_BYTES - 1)]);
}
