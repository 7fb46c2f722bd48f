/** Numbers the states of one key. Only what some operation reads or expects is told apart. */
import { canonical } from '../values.ts';

/** The key does not exist, as at the start. */
export const ABSENT = 0;
/** Any value that nobody reads or expects, and that no append can turn into one. */
export const UNSEEN = 1;

export class RegisterStates {
  /** Every state so far is below this. */
  count = UNSEEN + 1;
  readonly #scalars = new Map<unknown, number>();
  #compounds: Map<unknown, number> | undefined;

  constructor(seen: readonly unknown[]) {
    for (const value of seen) {
      if (this.of(value) !== UNSEEN) continue;
      if (typeof value === 'object') (this.#compounds ??= new Map()).set(canonical(value), this.count++);
      else this.#scalars.set(value, this.count++);
    }
  }

  of(value: unknown): number {
    if (value === null) return ABSENT;
    return (
      (typeof value === 'object' ? this.#compounds?.get(canonical(value)) : this.#scalars.get(value)) ??
      UNSEEN
    );
  }
}

/** The first `length` characters, which the sorted texts from `first` to just before `end` share. */
interface Prefix {
  readonly first: number;
  readonly end: number;
  readonly length: number;
}

/** The states of a key that is appended to: the prefixes of what was seen. A list is handled as text, an item a line. */
export class AppendStates {
  readonly #texts: readonly string[];
  readonly #prefixes: (Prefix | undefined)[];
  readonly #numbers = new Map<number, number>();

  constructor(
    seen: readonly unknown[],
    private readonly isList: boolean,
  ) {
    this.#texts = [
      ...new Set(seen.filter((value) => value !== null).map((value) => this.#textOf(value))),
    ].sort();
    this.#prefixes = [{ first: 0, end: this.#texts.length, length: 0 }, undefined];
  }

  get count(): number {
    return this.#prefixes.length;
  }

  of(value: unknown): number {
    return value === null ? ABSENT : this.append(ABSENT, this.#textOf(value));
  }

  suffixOf(appended: unknown): string {
    return this.#textOf(this.isList ? [appended] : appended);
  }

  append(state: number, suffix: string): number {
    const prefix = this.#prefixes[state];
    if (!prefix) return UNSEEN;
    const length = prefix.length + suffix.length;
    const partOf = (text: string): string => text.slice(prefix.length, length);
    const first = this.#firstWhere(prefix.first, prefix.end, (text) => partOf(text) >= suffix);
    const end = this.#firstWhere(first, prefix.end, (text) => partOf(text) !== suffix);
    if (first === end) return UNSEEN;

    const name = length * this.#texts.length + first;
    const number = this.#numbers.get(name) ?? this.#prefixes.push({ first, end, length }) - 1;
    this.#numbers.set(name, number);
    return number;
  }

  /** Whether appends alone could lead from one state to the other. */
  leadsTo(state: number, goal: number): boolean {
    const from = this.#prefixes[state];
    const to = this.#prefixes[goal];
    if (!from || !to || goal === ABSENT) return state === goal;
    return from.length <= to.length && from.first <= to.first && to.first < from.end;
  }

  #textOf(value: unknown): string {
    return Array.isArray(value) ? value.map((item) => `${canonical(item)}\n`).join('') : String(value);
  }

  #firstWhere(from: number, to: number, holds: (text: string) => boolean): number {
    let low = from;
    for (let high = to; low < high;) {
      const middle = (low + high) >>> 1;
      if (holds(this.#texts[middle] ?? '')) high = middle;
      else low = middle + 1;
    }
    return low;
  }
}
