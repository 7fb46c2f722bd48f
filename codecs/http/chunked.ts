/** HTTP's chunked encoding, read and written so that an untouched body keeps its exact bytes. */
import type { ByteSource, Input, Parser } from '../input.ts';

const LONGEST_LINE = 4096;
const LINE_END = Buffer.from('\r\n');
const MOST_SIZE_DIGITS = 12;

/** By character code; NaN for what is no hexadecimal digit. */
const DIGIT_VALUES = Array.from({ length: 256 }, (_, code) => parseInt(String.fromCharCode(code), 16));

/** A stretch of a chunked body as it was sent. Either end may lie inside a chunk. */
export interface Span {
  readonly raw: readonly Buffer[];
  /** The bytes that the open chunk still lacked before and after it; 0 between chunks. */
  readonly owedBefore: number;
  readonly owedAfter: number;
}

export class ChunkReader implements ByteSource {
  #owed = 0;
  #owedAtCut = 0;
  #ended = false;

  constructor(private readonly input: Input) {}

  *hasMore(): Parser<boolean> {
    if (this.#owed > 0 || this.#ended) return !this.#ended;
    while (this.input.isEmpty) yield;
    if (this.#opensPlainChunk()) return true;
    const size = /^([0-9a-f]{1,12})(;.*)?\r\n$/i.exec(yield* this.input.takeLine(LONGEST_LINE))?.[1];
    if (size === undefined) throw new Error('an HTTP chunk has no size');
    this.#owed = parseInt(size, 16);
    if (this.#owed === 0) {
      yield* this.#skipTrailers();
      this.#ended = true;
    }
    return !this.#ended;
  }

  *takeSome(limit: number): Parser<Buffer> {
    if (!(yield* this.hasMore())) throw new Error('an HTTP body ends in the middle of a frame');
    const bytes = yield* this.input.takeSome(Math.min(limit, this.#owed));
    this.#owed -= bytes.length;
    if (this.#owed === 0 && (yield* this.input.takeLine(LINE_END.length)) !== '\r\n') {
      throw new Error('an HTTP chunk is longer than its size');
    }
    return bytes;
  }

  takeReady(count: number): Buffer | undefined {
    return this.#isReady(count) ? this.#counted(count, this.input.takeReady(count)) : undefined;
  }

  takeReadyNumber(width: number): number | undefined {
    return this.#isReady(width) ? this.#counted(width, this.input.takeReadyNumber(width)) : undefined;
  }

  /** All that was read since the last cut. */
  cut(): Span {
    const span = { raw: this.input.cut(), owedBefore: this.#owedAtCut, owedAfter: this.#owed };
    this.#owedAtCut = this.#owed;
    return span;
  }

  /** Whether these bytes lie in the open chunk and have arrived, with the line end if they are its last. */
  #isReady(count: number): boolean {
    if (count === 0 || count > this.#owed) return false;
    return count === this.#owed ? this.#hasLineEnd(count) : this.input.peek(count - 1) !== undefined;
  }

  #counted<Taken>(count: number, taken: Taken): Taken {
    this.#owed -= count;
    if (this.#owed === 0) this.input.skip(LINE_END.length);
    return taken;
  }

  /** Reads the usual size line, which has arrived whole and holds only digits, without making a string of it. */
  #opensPlainChunk(): boolean {
    let size = 0;
    let digits = 0;
    for (; digits < MOST_SIZE_DIGITS && !this.#hasLineEnd(digits); digits++) {
      size = size * 16 + (DIGIT_VALUES[this.input.peek(digits) ?? 0] ?? NaN);
    }
    if (!(size > 0 && this.#hasLineEnd(digits))) return false;
    this.input.skip(digits + LINE_END.length);
    this.#owed = size;
    return true;
  }

  #hasLineEnd(ahead: number): boolean {
    return this.input.peek(ahead) === LINE_END[0] && this.input.peek(ahead + 1) === LINE_END[1];
  }

  *#skipTrailers(): Parser<void> {
    let allowance = LONGEST_LINE;
    for (let line = ''; line !== '\r\n'; allowance -= line.length) {
      line = yield* this.input.takeLine(allowance);
    }
  }
}

/** Follows the chunks that the receiver was given, which differ from the sender's once a frame was left out or changed. */
export class ChunkWriter {
  #owed = 0;

  get isBetweenChunks(): boolean {
    return this.#owed === 0;
  }

  /** Writes the unchanged `content` of a span, in its original bytes wherever those still fit. */
  forward(span: Span, content: () => readonly Buffer[]): readonly Buffer[] {
    if (span.owedBefore !== this.#owed) return this.write(content());
    this.#owed = span.owedAfter;
    return span.raw;
  }

  /** Writes new content: first into the open chunk, whose size the receiver was already told, then as a chunk of its own. */
  write(content: readonly Buffer[]): Buffer[] {
    const bytes = Buffer.concat(content);
    const filling = bytes.subarray(0, this.#owed);
    const rest = bytes.subarray(filling.length);
    const output: Buffer[] = [];
    if (filling.length > 0) {
      this.#owed -= filling.length;
      output.push(filling, ...(this.#owed === 0 ? [LINE_END] : []));
    }
    if (rest.length > 0) output.push(Buffer.from(`${rest.length.toString(16)}\r\n`), rest, LINE_END);
    return output;
  }
}
