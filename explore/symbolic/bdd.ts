/** Reduced ordered binary decision diagrams: two equal sets are the same number. */
import { TooHard } from './too-hard.ts';

export type Bdd = number;

export const FALSE: Bdd = 0;
export const TRUE: Bdd = 1;

/** Variables with lower levels are tested first, and the two constants lie below them all. */
export const CONSTANT_LEVEL = 2 ** 30;

const MOST_NODES = 2 ** 24;
const REMEMBERED_RESULTS = 2 ** 18;

export class Diagrams {
  /** Three numbers a node: its level, and where it leads if the variable is false and if it is true. */
  #nodes = new Int32Array(3 * 2 ** 12);
  #slots = new Int32Array(2 ** 13);
  #count = 2;
  /** Four numbers an entry: the arguments of `choose`, and its result. */
  readonly #results = new Int32Array(4 * REMEMBERED_RESULTS);

  constructor() {
    this.#nodes.set([CONSTANT_LEVEL, FALSE, FALSE, CONSTANT_LEVEL, TRUE, TRUE]);
  }

  level(node: Bdd): number {
    return this.#nodes[3 * node] ?? CONSTANT_LEVEL;
  }

  /** What is left of `node` once the variable at `level` is known. No earlier variable may be left in it. */
  given(node: Bdd, level: number, value: boolean): Bdd {
    return this.level(node) === level ? (this.#nodes[3 * node + (value ? 2 : 1)] ?? FALSE) : node;
  }

  /** Both children must lie below `level`. */
  node(level: number, whenTrue: Bdd, whenFalse: Bdd): Bdd {
    if (whenTrue === whenFalse) return whenTrue;
    if (3 * this.#count === this.#nodes.length) this.#grow();
    const slot = this.#slotOf(level, whenTrue, whenFalse);
    const known = this.#slots[slot];
    if (known) return known;
    const start = 3 * this.#count;
    this.#nodes[start] = level;
    this.#nodes[start + 1] = whenFalse;
    this.#nodes[start + 2] = whenTrue;
    return (this.#slots[slot] = this.#count++);
  }

  choose(condition: Bdd, whenTrue: Bdd, whenFalse: Bdd): Bdd {
    if (condition === TRUE || whenTrue === whenFalse) return whenTrue;
    if (condition === FALSE) return whenFalse;
    if (whenTrue === TRUE && whenFalse === FALSE) return condition;
    const results = this.#results;
    const entry = 4 * (hash(condition, whenTrue, whenFalse) & (REMEMBERED_RESULTS - 1));
    if (results[entry] === condition && results[entry + 1] === whenTrue && results[entry + 2] === whenFalse) {
      return results[entry + 3] ?? FALSE;
    }
    const level = Math.min(this.level(condition), this.level(whenTrue), this.level(whenFalse));
    const high = this.choose(
      this.given(condition, level, true),
      this.given(whenTrue, level, true),
      this.given(whenFalse, level, true),
    );
    const low = this.choose(
      this.given(condition, level, false),
      this.given(whenTrue, level, false),
      this.given(whenFalse, level, false),
    );
    results[entry] = condition;
    results[entry + 1] = whenTrue;
    results[entry + 2] = whenFalse;
    results[entry + 3] = this.node(level, high, low);
    return results[entry + 3] ?? FALSE;
  }

  not(set: Bdd): Bdd {
    return this.choose(set, FALSE, TRUE);
  }

  and(one: Bdd, other: Bdd): Bdd {
    return one === other ? one : this.choose(one, other, FALSE);
  }

  or(one: Bdd, other: Bdd): Bdd {
    return one === other ? one : this.choose(one, TRUE, other);
  }

  minus(set: Bdd, removed: Bdd): Bdd {
    return set === removed ? FALSE : this.choose(removed, FALSE, set);
  }

  all(sets: readonly Bdd[]): Bdd {
    return sets.reduce((result, set) => this.and(result, set), TRUE);
  }

  any(sets: readonly Bdd[]): Bdd {
    return sets.reduce((result, set) => this.or(result, set), FALSE);
  }

  #slotOf(level: number, whenTrue: Bdd, whenFalse: Bdd): number {
    const [nodes, mask] = [this.#nodes, this.#slots.length - 1];
    for (let slot = hash(level, whenTrue, whenFalse) & mask; ; slot = (slot + 1) & mask) {
      const start = 3 * (this.#slots[slot] ?? 0);
      if (start === 0) return slot;
      if (nodes[start] === level && nodes[start + 1] === whenFalse && nodes[start + 2] === whenTrue) {
        return slot;
      }
    }
  }

  #grow(): void {
    if (this.#count >= MOST_NODES) throw new TooHard('its conditions do not fit in memory');
    const nodes = new Int32Array(2 * this.#nodes.length);
    nodes.set(this.#nodes);
    this.#nodes = nodes;
    this.#slots = new Int32Array(2 * this.#slots.length);
    for (let node = 2; node < this.#count; node++) {
      const level = this.level(node);
      this.#slots[this.#slotOf(level, this.given(node, level, true), this.given(node, level, false))] = node;
    }
  }
}

function hash(first: number, second: number, third: number): number {
  const mixed = Math.imul(first, 0x9e3779b1) + Math.imul(second, 0x85ebca6b) + Math.imul(third, 0xc2b2ae35);
  return Math.imul(mixed ^ (mixed >>> 15), 0x2c1b3c6d) >>> 6;
}
