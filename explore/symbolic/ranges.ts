import { bisector } from 'd3-array';

export type Range = readonly [low: bigint, high: bigint];

const byEnd = bisector(([, high]: Range) => high);

/** A set of whole numbers, as sorted ranges that do not touch. */
export class Ranges {
  static readonly NONE = new Ranges([]);
  #key: string | undefined;

  private constructor(readonly items: readonly Range[]) {}

  /** The ranges may overlap, be empty and come in any order. */
  static of(ranges: readonly Range[]): Ranges {
    const items: [bigint, bigint][] = [];
    for (const [low, high] of ranges.toSorted(([one], [other]) => Number(one - other))) {
      if (low > high) continue;
      const last = items.at(-1);
      if (!last || low > last[1] + 1n) items.push([low, high]);
      else if (high > last[1]) last[1] = high;
    }
    return new Ranges(items);
  }

  static between(low: bigint, high: bigint): Ranges {
    return new Ranges(low > high ? [] : [[low, high]]);
  }

  static only(...values: readonly (bigint | number)[]): Ranges {
    return Ranges.of(values.map((value) => [BigInt(value), BigInt(value)]));
  }

  static union(sets: readonly Ranges[]): Ranges {
    return Ranges.of(sets.flatMap(({ items }) => items));
  }

  get isEmpty(): boolean {
    return this.items.length === 0;
  }

  get key(): string {
    return (this.#key ??= this.items.join(';'));
  }

  has(value: bigint): boolean {
    const range = this.items[byEnd.left(this.items, value)];
    return range !== undefined && range[0] <= value;
  }

  /** Counting from 0, in rising order. */
  at(index: number): bigint | undefined {
    let rest = BigInt(index);
    for (const [low, high] of this.items) {
      if (low + rest <= high) return low + rest;
      rest -= high - low + 1n;
    }
    return undefined;
  }

  intersect(other: Ranges): Ranges {
    if (other.items.length < this.items.length) return other.intersect(this);
    const items: Range[] = [];
    for (const [low, high] of this.items) {
      for (let index = byEnd.left(other.items, low); ; index++) {
        const range = other.items[index];
        if (!range || range[0] > high) break;
        items.push([range[0] > low ? range[0] : low, range[1] < high ? range[1] : high]);
      }
    }
    return new Ranges(items);
  }

  minus(other: Ranges): Ranges {
    const items: Range[] = [];
    for (const [low, high] of this.items) {
      let start = low;
      for (const [gapLow, gapHigh] of other.intersect(Ranges.between(low, high)).items) {
        if (start < gapLow) items.push([start, gapLow - 1n]);
        start = gapHigh + 1n;
      }
      if (start <= high) items.push([start, high]);
    }
    return new Ranges(items);
  }

  shift(by: bigint): Ranges {
    return by === 0n ? this : new Ranges(this.items.map(([low, high]) => [low + by, high + by]));
  }

  /** The largest parts of this set that none of `sets` cuts. */
  partition(sets: readonly Ranges[]): Ranges[] {
    return sets.reduce<Ranges[]>(
      (parts, set) =>
        parts.flatMap((part) => [part.intersect(set), part.minus(set)]).filter(({ isEmpty }) => !isEmpty),
      this.isEmpty ? [] : [this],
    );
  }

  /** In BIRD's notation, and cut short if it is long. */
  describe(format: (value: bigint) => string = String): string {
    const shown = this.items
      .slice(0, 6)
      .map(([low, high]) => (low === high ? format(low) : `${format(low)}..${format(high)}`));
    return `[${[...shown, ...(shown.length < this.items.length ? ['...'] : [])].join(', ')}]`;
  }
}

export const LARGEST_INTEGER = 0xffff_ffffn;

/** BIRD's integers, and so every AS number. */
export const INTEGERS = Ranges.between(0n, LARGEST_INTEGER);
