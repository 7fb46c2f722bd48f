/** A parser reads top to bottom, and yields whenever it must wait for more bytes. */
export type Parser<Result> = Generator<undefined, Result, undefined>;

export interface ByteSource {
  /** Waits for at least one byte, and takes at most `limit`. */
  takeSome(limit: number): Parser<Buffer>;
  /** Takes `count` bytes if they are all at hand, in one piece. They nearly always are, and then no parser need be made. */
  takeReady(count: number): Buffer | undefined;
  /** The same for a big-endian number, which is exact up to 2^53. */
  takeReadyNumber(width: number): number | undefined;
}

/** Waits for exactly `count` bytes. They are copied only if they arrived in parts. */
export function* take(source: ByteSource, count: number): Parser<Buffer> {
  const parts: Buffer[] = [];
  for (let missing = count; missing > 0;) {
    const part = yield* source.takeSome(missing);
    if (part.length === count) return part;
    parts.push(part);
    missing -= part.length;
  }
  return Buffer.concat(parts);
}

export function* takeNumber(source: ByteSource, width: number): Parser<number> {
  return numberAt(yield* take(source, width), 0, width);
}

function numberAt(bytes: Buffer, start: number, end: number): number {
  let number = 0;
  for (let place = start; place < end; place++) number = number * 256 + (bytes[place] ?? 0);
  return number;
}

const LINE_FEED = 0x0a;

/** The bytes of one direction of a connection. It remembers what was read, so that it can be forwarded as it came. */
export class Input implements ByteSource {
  #current: Buffer = Buffer.alloc(0);
  #offset = 0;
  /** Read since the last cut: earlier buffers, then `#current` from `#cutOffset` to `#offset`. */
  #uncut: Buffer[] = [];
  #cutOffset = 0;

  /** Supplies more bytes to a parser that is waiting, and so has read all the earlier ones. */
  push(bytes: Buffer): void {
    if (this.#cutOffset < this.#current.length) this.#uncut = this.cutAll();
    this.#current = bytes;
    this.#offset = this.#cutOffset = 0;
  }

  *takeSome(limit: number): Parser<Buffer> {
    while (this.isEmpty) yield;
    const bytes = this.#current.subarray(this.#offset, this.#offset + limit);
    this.#offset += bytes.length;
    return bytes;
  }

  takeReady(count: number): Buffer | undefined {
    if (this.#offset + count > this.#current.length) return undefined;
    this.#offset += count;
    return this.#current.subarray(this.#offset - count, this.#offset);
  }

  takeReadyNumber(width: number): number | undefined {
    if (this.#offset + width > this.#current.length) return undefined;
    this.#offset += width;
    return numberAt(this.#current, this.#offset - width, this.#offset);
  }

  /** Whether all that has arrived is read. */
  get isEmpty(): boolean {
    return this.#offset === this.#current.length;
  }

  /** An unread byte, if it has arrived. */
  peek(ahead: number): number | undefined {
    const place = this.#offset + ahead;
    return place < this.#current.length ? this.#current[place] : undefined;
  }

  /** Reads past bytes that `peek` has shown. */
  skip(count: number): void {
    this.#offset += count;
  }

  /** Takes one line, with its ending. */
  *takeLine(limit: number): Parser<string> {
    let line = '';
    while (!line.endsWith('\n')) {
      while (this.isEmpty) yield;
      const end = this.#current.indexOf(LINE_FEED, this.#offset) + 1 || this.#current.length;
      if (line.length + end - this.#offset > limit) throw new Error(`a line is longer than ${limit} bytes`);
      line += this.#current.toString('latin1', this.#offset, end);
      this.#offset = end;
    }
    return line;
  }

  /** The bytes that were read since the last cut. */
  cut(): Buffer[] {
    const raw = this.#uncut;
    const count = this.#offset - this.#cutOffset;
    const isWhole = count === this.#current.length;
    if (count > 0) raw.push(isWhole ? this.#current : this.#current.subarray(this.#cutOffset, this.#offset));
    this.#uncut = [];
    this.#cutOffset = this.#offset;
    return raw;
  }

  /** The same, and the unread bytes too. */
  cutAll(): Buffer[] {
    this.#offset = this.#current.length;
    return this.cut();
  }
}
