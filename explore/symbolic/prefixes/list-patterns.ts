import { getOrInsert } from '../../../model/maps.ts';
import { FALSE, type Bdd } from '../bdd.ts';
import type { Pattern } from './patterns.ts';
import type { Trie } from './trie.ts';

/** Of a subtree, a bit for each length: whether it holds every prefix of that length, and whether it holds any. */
interface Lengths {
  readonly every: bigint;
  readonly some: bigint;
}

/** Patterns that match exactly the set's prefixes, each once, in the order of their addresses. */
export function* listPatterns(trie: Trie, set: Bdd): Generator<Pattern> {
  const known = new Map<number, Lengths>();
  function lengthsOf(node: Bdd, depth: number): Lengths {
    if (node === FALSE) return { every: 0n, some: 0n };
    return getOrInsert(known, node * 256 + depth, () => {
      const { here, zero, one } = trie.open(node, depth);
      const own = here === FALSE ? 0n : 1n << BigInt(depth);
      const [left, right] = [lengthsOf(zero, depth + 1), lengthsOf(one, depth + 1)];
      return { every: own | (left.every & right.every), some: own | left.some | right.some };
    });
  }

  const waiting = [{ node: set, length: 0, address: 0n, listed: 0n }];
  for (let next = waiting.pop(); next; next = waiting.pop()) {
    const { node, length, address, listed } = next;
    const { every, some } = lengthsOf(node, length);
    const digits = [...(every & ~listed).toString(2)].reverse().join('');
    for (const { index, 0: run } of digits.matchAll(/1+/g)) {
      yield {
        prefix: { family: trie.family, address, length },
        shortest: index,
        longest: index + run.length - 1,
      };
    }
    if (some === every) continue;
    const { zero, one } = trie.open(node, length);
    waiting.push(
      { node: one, length: length + 1, address: address | trie.decider(length), listed: every },
      { node: zero, length: length + 1, address, listed: every },
    );
  }
}
