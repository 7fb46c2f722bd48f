// Sets of prefixes against plain enumeration, in a corner of the address space that is small enough for it.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Diagrams, TRUE } from '../../../explore/symbolic/bdd.ts';
import { listPatterns } from '../../../explore/symbolic/prefixes/list-patterns.ts';
import type { Pattern } from '../../../explore/symbolic/prefixes/patterns.ts';
import { Ranges } from '../../../explore/symbolic/ranges.ts';
import { Trie } from '../../../explore/symbolic/prefixes/trie.ts';
import { covers, prefixOf, type Prefix } from '../../../model/bgp.ts';

const BITS = 6;
const prefixAt = (index: number, length: number) =>
  prefixOf({ family: 'ipv4', address: BigInt(index) << BigInt(32 - BITS) }, length);
const EVERY_PREFIX = Array.from({ length: BITS + 1 }, (_, length) =>
  Array.from({ length: 2 ** length }, (_, index) => prefixAt(index << (BITS - length), length)),
).flat();

const patterns = fc.array(
  fc.tuple(fc.nat(2 ** BITS - 1), fc.nat(BITS), fc.nat(BITS), fc.nat(BITS)).map(([index, length, a, b]) => ({
    prefix: prefixAt(index, length),
    shortest: Math.min(a, b),
    longest: Math.max(a, b),
  })),
  { maxLength: 6 },
);

function matches(subject: Prefix, { prefix, shortest, longest }: Pattern) {
  return (
    shortest <= subject.length &&
    subject.length <= longest &&
    (covers(prefix, subject) || covers(subject, prefix))
  );
}

test('a difference of two sets has the right members and count, and its patterns name each member once', () => {
  const diagrams = new Diagrams();
  const trie = new Trie('ipv4', diagrams);
  const property = fc.property(patterns, patterns, (taken, left) => {
    const set = diagrams.minus(trie.matching(taken), trie.matching(left));
    const members = EVERY_PREFIX.filter(
      (prefix) => taken.some((each) => matches(prefix, each)) && !left.some((each) => matches(prefix, each)),
    );
    expect(EVERY_PREFIX.filter((prefix) => trie.leafAt(set, prefix) === TRUE)).toEqual(members);
    expect(trie.size(set)).toBe(BigInt(members.length));
    const listed = [...listPatterns(trie, set)];
    expect(
      EVERY_PREFIX.flatMap((prefix) => listed.filter((each) => matches(prefix, each)).map(() => prefix)),
    ).toEqual(members);
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test('ranges behave as sets of numbers', () => {
  const end = fc.bigInt(0n, 30n);
  const ranges = fc.array(fc.tuple(end, end), { maxLength: 5 });
  const numbers = Array.from({ length: 32 }, (_, index) => BigInt(index));
  const property = fc.property(ranges, ranges, (first, second) => {
    const [one, other] = [Ranges.of(first), Ranges.of(second)];
    for (const number of numbers) {
      const [inOne, inOther] = [first, second].map((items) =>
        items.some(([low, high]) => low <= number && number <= high),
      );
      expect(
        [one.intersect(other), one.minus(other), Ranges.union([one, other])].map((set) => set.has(number)),
      ).toEqual([inOne && inOther, inOne && !inOther, inOne || inOther]);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});
