import type { Random } from '../../../model/random.ts';

/** Takes one change back, and gives how many written bytes went with it. */
export type Undo = () => number;

/** The changes to names, sizes and modes that are not on the disk yet. As on ext4, they get there in order. */
export class Journal {
  readonly #pending: Undo[] = [];
  #transaction = 1;

  /** The number of the transaction that a change made now belongs to. */
  get transaction(): number {
    return this.#transaction;
  }

  add(undo: Undo): void {
    this.#pending.push(undo);
  }

  commit(): void {
    this.#pending.length = 0;
    this.#transaction++;
  }

  /** Takes back every pending change, or with `random` those after some point. */
  cut(random?: Random): { isWhole: boolean; lostBytes: number } {
    const { length } = this.#pending;
    const kept = !random ? 0 : random.chance(0.5) ? length : random.integer(0, length);
    const lostBytes = this.#pending.slice(kept).reduceRight((sum, undo) => sum + undo(), 0);
    this.commit();
    return { isWhole: kept === length, lostBytes };
  }
}
