/** Puts one direction of a TCP connection back together. */
import type { Segment } from './segment.ts';

/** More than this behind a hole, and the hole is the capture's: a sender would have had to fill it first. */
const MOST_WAITING_BYTES = 32 * 2 ** 20;
/** What a waiting segment costs beyond its bytes. */
const OVERHEAD_BYTES = 500;
/** TCP's largest window. What lies further ahead belongs to another connection. */
const FARTHEST_AHEAD = 2 ** 30;

/** Bytes that were sent and are not in the capture. */
export interface Hole {
  readonly offset: number;
  readonly cause: 'gap' | 'snap-length';
}

/** Offsets count from the first byte, and so go on where 32-bit sequence numbers wrap. */
export class Stream {
  #delivered = 0;
  /** By offset. */
  readonly #waiting: { offset: number; bytes: Buffer }[] = [];
  #waitingBytes = 0;
  /** How far the sender is known to have come. */
  #sent = 0;
  #finAt: number | undefined;
  #cutAt = Infinity;

  /** `start` is the sequence number of the first byte. */
  constructor(readonly start: number) {}

  /** Whether no more can come out: all has, or the next byte will never be seen. */
  get isOver(): boolean {
    return (
      this.#delivered >= Math.min(this.#finAt ?? Infinity, this.#cutAt) ||
      this.#waitingBytes > MOST_WAITING_BYTES
    );
  }

  get hole(): Hole | undefined {
    const offset = this.#delivered;
    if (offset >= (this.#finAt ?? this.#sent)) return undefined;
    return { offset, cause: offset >= this.#cutAt ? 'snap-length' : 'gap' };
  }

  /** Whether a sequence number is that of a byte which has come out, or of the next. */
  hasReached(sequence: number): boolean {
    const offset = this.#offsetOf(sequence);
    return offset >= 0 && offset <= this.#delivered;
  }

  /** Returns the bytes that are now in order. Where segments overlap, those that came out first stand. */
  add({ sequence, isSyn, isFin, payload, cutBytes }: Segment): Buffer[] {
    const offset = this.#offsetOf(isSyn ? sequence + 1 : sequence);
    const end = offset + payload.length + cutBytes;
    if (end < this.#delivered || offset > this.#delivered + FARTHEST_AHEAD) return [];
    if (isFin) this.#finAt = end;
    if (end === offset || end === this.#delivered) return [];
    this.#sent = Math.max(this.#sent, end);
    if (cutBytes > 0) this.#cutAt = Math.min(this.#cutAt, offset + payload.length);

    // Copied, or it would keep the whole of its part of the file in memory.
    const place = this.#waiting.findLastIndex((other) => other.offset <= offset) + 1;
    this.#waiting.splice(place, 0, { offset, bytes: Buffer.from(payload) });
    this.#waitingBytes += payload.length + OVERHEAD_BYTES;
    return this.#takeOrdered();
  }

  /** The receiver's word shows a hole that no later segment does. */
  acknowledge(sequence: number): void {
    // A FIN takes up a sequence number too.
    const offset = this.#offsetOf(sequence) - 1;
    if (offset <= this.#delivered + FARTHEST_AHEAD) this.#sent = Math.max(this.#sent, offset);
  }

  #takeOrdered(): Buffer[] {
    const ordered: Buffer[] = [];
    for (const { offset, bytes } of this.#waiting) {
      if (offset > this.#delivered) break;
      const fresh = bytes.subarray(this.#delivered - offset);
      ordered.push(fresh);
      this.#delivered += fresh.length;
      this.#waitingBytes -= bytes.length + OVERHEAD_BYTES;
    }
    this.#waiting.splice(0, ordered.length);
    return ordered.filter(({ length }) => length > 0);
  }

  #offsetOf(sequence: number): number {
    return this.#delivered + ((sequence - this.start - this.#delivered) | 0);
  }
}
