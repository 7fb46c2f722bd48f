/**
 * Walks msgpack as it arrives. A frame has no length, so only its structure tells where it ends; and a rewrite must
 * know where a value lies, since Go writes binary data as strings that would not survive being encoded again.
 */
import { take, takeNumber, type ByteSource, type Parser } from '../input.ts';

/** Strings and binary are both bytes. Floats and extensions, which no field that we read has, are skipped as nil. */
export type Value = null | boolean | bigint | Buffer | readonly Value[] | Struct;

/** Offsets from the start of the frame. */
export type Span = readonly [start: number, end: number];

/** The library itself sets no limit on a frame. */
export const LONGEST_FRAME = 512 * 1024 * 1024;

/** An append nests three deep, and holds at most 1024 entries of six fields each. */
const DEEPEST = 16;
const MOST_VALUES = 100_000;
const LONGEST_NAME = 256;

const NO_BYTES = Buffer.alloc(0);

/** A map with names for keys. As in Go, a field that is absent or nil reads as zero. */
export class Struct {
  readonly #fields = new Map<string, { readonly value: Value; readonly span: Span }>();

  set(name: string, value: Value, span: Span): void {
    this.#fields.set(name, { value, span });
  }

  spanOf(name: string): Span | undefined {
    return this.#fields.get(name)?.span;
  }

  integer(name: string): bigint {
    return this.#read(name, 0n, (value) => typeof value === 'bigint');
  }

  /** An integer as the trace holds it. */
  decimal(name: string): string {
    return String(this.integer(name));
  }

  flag(name: string): boolean {
    return this.#read(name, false, (value) => typeof value === 'boolean');
  }

  bytes(name: string): Buffer {
    return this.#read<Buffer>(name, NO_BYTES, (value) => Buffer.isBuffer(value));
  }

  text(name: string): string {
    return shortText(this.bytes(name));
  }

  structs(name: string): readonly Struct[] {
    const fits = (value: Value): boolean =>
      Array.isArray(value) && value.every((item) => item instanceof Struct);
    return this.#read<readonly Struct[]>(name, [], fits);
  }

  #read<Field extends Value>(name: string, zero: Field, fits: (value: Value) => boolean): Field {
    const value = this.#fields.get(name)?.value ?? zero;
    if (!fits(value)) throw new Error(`the field ${name} has the wrong type`);
    return value as Field;
  }
}

export function shortText(bytes: Buffer): string {
  return bytes.length === 0 ? '' : bytes.toString('utf8', 0, LONGEST_NAME);
}

/** Reads the values of one frame. */
export class FrameReader {
  #offset = 0;
  #values = 0;

  constructor(private readonly source: ByteSource) {}

  byte(): Parser<number> {
    return this.#length(1);
  }

  *value(depth = 0): Parser<Value> {
    if (depth > DEEPEST) throw new Error(`msgpack is nested more than ${DEEPEST} deep`);
    if (++this.#values > MOST_VALUES) throw new Error(`a frame holds more than ${MOST_VALUES} values`);
    const code = this.source.takeReadyNumber(this.#advance(1)) ?? (yield* takeNumber(this.source, 1));
    if (code <= 0x7f) return BigInt(code);
    if (code <= 0x8f) return yield* this.#struct(code - 0x80, depth);
    if (code <= 0x9f) return yield* this.#array(code - 0x90, depth);
    if (code <= 0xbf) {
      const count = this.#advance(code - 0xa0);
      return this.source.takeReady(count) ?? (yield* take(this.source, count));
    }
    if (code === 0xc0) return null;
    if (code === 0xc1) throw new Error('0xc1 starts no msgpack value');
    if (code <= 0xc3) return code === 0xc3;
    // From here on, the codes of a family differ in a width that doubles from each to the next.
    if (code <= 0xc6) return yield* this.#take(yield* this.#length(1 << (code - 0xc4)));
    if (code <= 0xc9) return yield* this.#skip(1 + (yield* this.#length(1 << (code - 0xc7))));
    if (code <= 0xcb) return yield* this.#skip(4 << (code - 0xca));
    if (code <= 0xcf) return yield* this.#unsigned(1 << (code - 0xcc));
    if (code <= 0xd3) return BigInt.asIntN(8 << (code - 0xd0), yield* this.#unsigned(1 << (code - 0xd0)));
    if (code <= 0xd8) return yield* this.#skip(1 + (1 << (code - 0xd4)));
    if (code <= 0xdb) return yield* this.#take(yield* this.#length(1 << (code - 0xd9)));
    if (code <= 0xdd) return yield* this.#array(yield* this.#length(2 << (code - 0xdc)), depth);
    if (code <= 0xdf) return yield* this.#struct(yield* this.#length(2 << (code - 0xde)), depth);
    return BigInt(code - 0x100);
  }

  *#struct(count: number, depth: number): Parser<Struct> {
    const struct = new Struct();
    for (let field = 0; field < count; field++) {
      const name = yield* this.value(depth + 1);
      const start = this.#offset;
      const value = yield* this.value(depth + 1);
      if (Buffer.isBuffer(name)) struct.set(shortText(name), value, [start, this.#offset]);
    }
    return struct;
  }

  *#array(count: number, depth: number): Parser<Value[]> {
    const items: Value[] = [];
    while (items.length < count) items.push(yield* this.value(depth + 1));
    return items;
  }

  *#length(width: number): Parser<number> {
    return this.source.takeReadyNumber(this.#advance(width)) ?? (yield* takeNumber(this.source, width));
  }

  *#unsigned(width: number): Parser<bigint> {
    return width === 8 ? (yield* this.#take(8)).readBigUInt64BE() : BigInt(yield* this.#length(width));
  }

  *#skip(count: number): Parser<null> {
    yield* this.#take(count);
    return null;
  }

  #take(count: number): Parser<Buffer> {
    return take(this.source, this.#advance(count));
  }

  /** Counts bytes that are about to be taken, and returns their number. */
  #advance(count: number): number {
    this.#offset += count;
    if (this.#offset > LONGEST_FRAME) throw new Error(`a frame claims more than ${LONGEST_FRAME} bytes`);
    return count;
  }
}

/** The shortest form, which is the one that Go writes. */
export function encodeUnsigned(value: bigint): Buffer {
  if (value <= 0x7f) return Buffer.of(Number(value));
  const family = [0xffn, 0xffffn, 0xffffffffn].filter((largest) => value > largest).length;
  const digits = value.toString(16).padStart(2 << family, '0');
  return Buffer.concat([Buffer.of(0xcc + family), Buffer.from(digits, 'hex')]);
}

export function encodeFlag(value: boolean): Buffer {
  return Buffer.of(value ? 0xc3 : 0xc2);
}
