/** Reads big-endian fields from one whole message, and throws at its end rather than read past it. */
export class Reader {
  #offset = 0;

  constructor(private readonly source: Buffer) {}

  get remaining(): number {
    return this.source.length - this.#offset;
  }

  /** An unsigned number of one to six bytes. */
  uint(size: number): number {
    return this.source.readUIntBE(this.#advance(size), size);
  }

  bytes(count: number): Buffer {
    return this.source.subarray(this.#advance(count), this.#offset);
  }

  /** The bytes that follow their own count, which takes `lengthSize` bytes. */
  counted(lengthSize: number): Buffer {
    return this.bytes(this.uint(lengthSize));
  }

  rest(): Buffer {
    return this.bytes(this.remaining);
  }

  #advance(count: number): number {
    if (count > this.remaining) throw new Error('a BGP field runs past the end of what holds it');
    this.#offset += count;
    return this.#offset - count;
  }
}

/** Reads items until the bytes are used up. */
export function readAll<Item>(bytes: Buffer, readOne: (reader: Reader) => Item): Item[] {
  const items: Item[] = [];
  for (const reader = new Reader(bytes); reader.remaining > 0;) items.push(readOne(reader));
  return items;
}

/** The numbers one after another, each in `size` bytes. */
export function uints(size: number, ...values: readonly number[]): Buffer {
  const bytes = Buffer.allocUnsafe(size * values.length);
  values.forEach((value, index) => bytes.writeUIntBE(value, index * size, size));
  return bytes;
}

/** The parts after their total length, which takes `lengthSize` bytes. */
export function counted(lengthSize: number, ...parts: readonly Uint8Array[]): Buffer {
  const length = parts.reduce((sum, part) => sum + part.length, 0);
  return Buffer.concat([uints(lengthSize, length), ...parts]);
}
