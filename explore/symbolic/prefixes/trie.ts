/**
 * Sets of one family's prefixes as decision diagrams. Each depth has two variables, "the prefix ends here" and
 * its next bit, so a diagram is a trie whose equal subtrees are shared, and every assignment is a valid prefix.
 * Where a prefix ends hangs a *leaf*: the condition on the route's attributes.
 */
import { ADDRESS_BITS, type Family, type Prefix } from '../../../model/bgp.ts';
import { getOrInsert } from '../../../model/maps.ts';
import { FALSE, TRUE, type Bdd, type Diagrams } from '../bdd.ts';
import type { Pattern } from './patterns.ts';
import { Ranges } from '../ranges.ts';

const FIRST_LEAF_LEVEL = 2 * ADDRESS_BITS.ipv6;

export interface Branches {
  readonly here: Bdd;
  readonly zero: Bdd;
  readonly one: Bdd;
}

export class Trie {
  readonly bits: number;
  /** By depth: the bit of an address that decides between the two subtrees. */
  readonly #deciders: readonly bigint[];
  readonly #sizes = new Map<number, bigint>();
  readonly #byLengths = new Map<string, Bdd>();
  /** A filter may test one large set many times. */
  readonly #byPatterns = new WeakMap<readonly Pattern[], Bdd>();

  constructor(
    readonly family: Family,
    private readonly diagrams: Diagrams,
  ) {
    this.bits = ADDRESS_BITS[family];
    this.#deciders = Array.from({ length: this.bits }, (_, depth) => 1n << BigInt(this.bits - 1 - depth));
  }

  isLeaf(node: Bdd): boolean {
    return this.diagrams.level(node) >= FIRST_LEAF_LEVEL;
  }

  decider(depth: number): bigint {
    return this.#deciders[depth] ?? 0n;
  }

  open(node: Bdd, depth: number): Branches {
    if (depth === this.bits) return { here: node, zero: FALSE, one: FALSE };
    const { diagrams } = this;
    const longer = diagrams.given(node, 2 * depth, false);
    return {
      here: diagrams.given(node, 2 * depth, true),
      zero: diagrams.given(longer, 2 * depth + 1, false),
      one: diagrams.given(longer, 2 * depth + 1, true),
    };
  }

  /** The subtree that starts at the prefix. */
  below(set: Bdd, { address, length }: Prefix): Bdd {
    let node = set;
    for (let depth = 0; depth < length && !this.isLeaf(node); depth++) {
      const longer = this.diagrams.given(node, 2 * depth, false);
      node = this.diagrams.given(longer, 2 * depth + 1, (address & this.decider(depth)) !== 0n);
    }
    return node;
  }

  leafAt(set: Bdd, prefix: Prefix): Bdd {
    return this.open(this.below(set, prefix), prefix.length).here;
  }

  /** Patterns of the other family match nothing. */
  matching(patterns: readonly Pattern[]): Bdd {
    const build = (depth: number, candidates: readonly Pattern[], inherited: bigint): Bdd => {
      let lengths = inherited;
      let endsHere = false;
      const [zeros, ones]: [Pattern[], Pattern[]] = [[], []];
      for (const pattern of candidates) {
        const { prefix, shortest, longest } = pattern;
        if (prefix.length === depth) lengths |= (2n << BigInt(longest)) - (1n << BigInt(shortest));
        else (prefix.address & this.decider(depth) ? ones : zeros).push(pattern);
        endsHere ||= shortest <= depth && depth <= longest;
      }
      if (zeros.length + ones.length === 0) return this.#ofLengths(depth, lengths);
      return this.#close(depth, {
        here: endsHere || (lengths >> BigInt(depth)) & 1n ? TRUE : FALSE,
        zero: build(depth + 1, zeros, lengths),
        one: build(depth + 1, ones, lengths),
      });
    };
    const isOurs = ({ prefix }: Pattern): boolean => prefix.family === this.family;
    return getOrInsert(this.#byPatterns, patterns, () => build(0, patterns.filter(isOurs), 0n));
  }

  withLength(lengths: Ranges): Bdd {
    const { items } = lengths.intersect(Ranges.between(0n, BigInt(this.bits)));
    const mask = items.reduce((sum, [low, high]) => sum + (2n << high) - (1n << low), 0n);
    return this.#ofLengths(0, mask);
  }

  /** The prefixes whose address, cut to its first `kept` bits, is among `addresses`. */
  withAddress(addresses: Ranges, kept = this.bits): Bdd {
    const build = (depth: number, base: bigint): Bdd => {
      const here = addresses.has(base) ? TRUE : FALSE;
      if (depth >= kept) return here;
      const block = Ranges.between(base, base + 2n * this.decider(depth) - 1n);
      const inside = addresses.intersect(block);
      if (inside.isEmpty || (inside.items.length === 1 && inside.key === block.key)) return here;
      const [zero, one] = [build(depth + 1, base), build(depth + 1, base + this.decider(depth))];
      return this.#close(depth, { here, zero, one });
    };
    return build(0, 0n);
  }

  /** Returns a function that replaces a set's leaves, and remembers its work from one call to the next. */
  leafMapper(replace: (leaf: Bdd) => Bdd): (set: Bdd) => Bdd {
    const { diagrams } = this;
    const done = new Map<Bdd, Bdd>([[FALSE, FALSE]]);
    const mapChildren = (node: Bdd): Bdd => {
      const level = diagrams.level(node);
      const [high, low] = [diagrams.given(node, level, true), diagrams.given(node, level, false)];
      return diagrams.node(level, map(high), map(low));
    };
    const map = (node: Bdd): Bdd =>
      getOrInsert(done, node, () => (this.isLeaf(node) ? replace(node) : mapChildren(node)));
    return map;
  }

  leaves(set: Bdd): Bdd[] {
    const leaves: Bdd[] = [];
    this.leafMapper((leaf) => (leaves.push(leaf), leaf))(set);
    return leaves;
  }

  /** How many prefixes have a leaf, in a subtree that starts at `depth`. */
  size(node: Bdd, depth = 0): bigint {
    if (node === FALSE) return 0n;
    if (this.isLeaf(node)) return (2n << BigInt(this.bits - depth)) - 1n;
    return getOrInsert(this.#sizes, node * 256 + depth, () => {
      const { here, zero, one } = this.open(node, depth);
      return (here === FALSE ? 0n : 1n) + this.size(zero, depth + 1) + this.size(one, depth + 1);
    });
  }

  /** The first answer that `attempt` gives for a prefix of the set, trying those most like `near` first. */
  search<Answer>(
    set: Bdd,
    near: Prefix,
    attempt: (leaf: Bdd, prefix: Prefix) => Answer | undefined,
  ): Answer | undefined {
    const visited = new Set<number>();
    const visit = (node: Bdd, length: number, address: bigint): Answer | undefined => {
      if (node === FALSE || visited.has(node * 256 + length)) return undefined;
      visited.add(node * 256 + length);
      const { here, zero, one } = this.open(node, length);
      const decider = this.decider(length);
      const stop = (): Answer | undefined =>
        here === FALSE ? undefined : attempt(here, { family: this.family, address, length });
      const descend = (bit: bigint): Answer | undefined => visit(bit ? one : zero, length + 1, address | bit);
      const nearBit = near.address & decider;
      return length >= near.length
        ? (stop() ?? descend(0n) ?? descend(decider))
        : (descend(nearBit) ?? stop() ?? descend(nearBit ^ decider));
    };
    return visit(set, 0, 0n);
  }

  #close(depth: number, { here, zero, one }: Branches): Bdd {
    if (depth === this.bits) return here;
    return this.diagrams.node(2 * depth, here, this.diagrams.node(2 * depth + 1, one, zero));
  }

  /** The subtree with every prefix whose length has its bit set in `lengths`. */
  #ofLengths(depth: number, lengths: bigint): Bdd {
    const rest = lengths >> BigInt(depth);
    if (rest === 0n) return FALSE;
    return getOrInsert(this.#byLengths, `${depth} ${rest}`, () => {
      const longer = this.#ofLengths(depth + 1, lengths);
      return this.#close(depth, { here: rest & 1n ? TRUE : FALSE, zero: longer, one: longer });
    });
  }
}
