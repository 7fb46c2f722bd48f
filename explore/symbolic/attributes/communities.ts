/** The three kinds of community are numbered in one range, so that a filter may add up their counts. */
import type { Attributes } from '../../../model/bgp.ts';
import { counter, findWord, POSSIBLE_COUNTS, type Machine } from './automata.ts';
import { describeMatch, type Answer, type Theory } from './facts.ts';
import { LARGEST_INTEGER, Ranges } from '../ranges.ts';
import type { StepBudget } from '../too-hard.ts';

export const COMMUNITY_KINDS = {
  pair: { attribute: 'bgp_community', base: 0n, bits: 32n },
  ec: { attribute: 'bgp_ext_community', base: 1n << 96n, bits: 64n },
  lc: { attribute: 'bgp_large_community', base: 2n << 96n, bits: 96n },
} as const;

export type CommunityKind = keyof typeof COMMUNITY_KINDS;

const KINDS = Object.keys(COMMUNITY_KINDS) as CommunityKind[];

export const AT_LEAST_ONE = Ranges.between(1n, LARGEST_INTEGER);

/** Is the number of the route's communities that are `among` these one of the `counts`? */
export interface CommunityQuestion {
  readonly among: Ranges;
  readonly counts: Ranges;
}

export function allOfKind(kind: CommunityKind): Ranges {
  const { base, bits } = COMMUNITY_KINDS[kind];
  return Ranges.between(base, base + (1n << bits) - 1n);
}

/** The number that stands for `(a, b)` or `(a, b, c)`. The first part is in the highest bits. */
export function pack(kind: 'pair' | 'lc', parts: readonly (number | bigint)[]): bigint {
  const bits = kind === 'pair' ? 16n : 32n;
  return COMMUNITY_KINDS[kind].base + parts.reduce<bigint>((all, part) => (all << bits) | BigInt(part), 0n);
}

export function numbersOfCommunities(attributes: Attributes): bigint[] {
  const { communities = [], extendedCommunities = [], largeCommunities = [] } = attributes;
  return [
    ...communities.map((parts) => pack('pair', parts)),
    ...extendedCommunities.map((value) => COMMUNITY_KINDS.ec.base + value),
    ...largeCommunities.map((parts) => pack('lc', parts)),
  ];
}

const field = (value: bigint, shift: bigint, bits = 32): number =>
  Number(BigInt.asUintN(bits, value >> shift));

function attributesOf(numbers: readonly bigint[]): Partial<Attributes> {
  const ofKind = (kind: CommunityKind): bigint[] => numbers.filter((value) => allOfKind(kind).has(value));
  return {
    communities: ofKind('pair').map((value) => [field(value, 16n), field(value, 0n, 16)]),
    extendedCommunities: ofKind('ec').map((value) => BigInt.asUintN(64, value)),
    largeCommunities: ofKind('lc').map((value) => [field(value, 64n), field(value, 32n), field(value, 0n)]),
  };
}

export function formatCommunity(value: bigint): string {
  if (allOfKind('pair').has(value)) return `(${field(value, 16n)},${field(value, 0n, 16)})`;
  if (allOfKind('lc').has(value)) return `(${field(value, 64n)},${field(value, 32n)},${field(value, 0n)})`;
  const name = { 2: 'rt', 3: 'ro' }[field(value, 48n, 16)];
  const key = name ? `${name},${field(value, 32n, 16)}` : `generic,0x${field(value, 32n).toString(16)}`;
  return `(${key},${field(value, 0n)})`;
}

function findCommunities(
  answers: readonly Answer<CommunityQuestion>[],
  budget: StepBudget,
): bigint[] | undefined {
  const constraints = answers.map(({ question: { among, counts }, holds }) => ({
    among,
    counts: holds ? POSSIBLE_COUNTS.intersect(counts) : POSSIBLE_COUNTS.minus(counts),
  }));
  // A route server asks about hundreds that are absent, and these need no machine each.
  const isBan = ({ counts }: CommunityQuestion): boolean => counts.has(0n) && counts.at(1) === undefined;
  const isCeiling = ({ counts }: CommunityQuestion): boolean => counts.has(0n) && counts.items.length === 1;
  const banned = Ranges.union(constraints.filter(isBan).map(({ among }) => among));
  const counted = constraints.filter((constraint) => !isBan(constraint));
  if (counted.some(({ among, counts }) => !counts.has(0n) && among.minus(banned).isEmpty)) return undefined;

  const useful = Ranges.union(
    counted.filter((constraint) => !isCeiling(constraint)).map(({ among }) => among),
  );
  const parts = useful.minus(banned).partition(counted.map(({ among }) => among));
  const machines = [
    ...counted.map(({ among, counts }) => counter<Ranges>(counts, (part) => among.has(part.at(0) ?? 0n))),
    ...parts.flatMap(withoutRepeats),
  ];
  const word = findWord(parts, machines, 0, budget);
  return word?.map(
    (part, index) => part.at(word.slice(0, index).filter((other) => other === part).length) ?? 0n,
  );
}

/**
 * Keeps a list from needing more of a part than it has. No community comes twice: when BIRD 2.0.12 deletes one that
 * does, it shortens the list by one only, and what the filter then reads is whatever was in memory.
 */
function withoutRepeats(part: Ranges): Machine<Ranges>[] {
  const size = part.items.reduce((sum, [low, high]) => sum + high - low + 1n, 0n);
  return POSSIBLE_COUNTS.has(size) ? [counter(Ranges.between(0n, size), (other) => other === part)] : [];
}

export const COMMUNITIES: Theory<CommunityQuestion> = {
  key: ({ among, counts }) => `${among.key} ${counts.key}`,
  holds: ({ among, counts }, { attributes }) =>
    counts.has(BigInt(numbersOfCommunities(attributes).filter((value) => among.has(value)).length)),
  satisfy(answers, near, budget) {
    const numbers = findCommunities(answers, budget);
    return numbers && { ...near, attributes: { ...near.attributes, ...attributesOf(numbers) } };
  },
  describe({ question: { among, counts }, holds }) {
    const kinds = KINDS.filter((kind) => !allOfKind(kind).intersect(among).isEmpty);
    const names = kinds.map((kind) => COMMUNITY_KINDS[kind].attribute);
    const match = holds ? '~' : '!~';
    if (counts.key === AT_LEAST_ONE.key) {
      return `${names.join(' or ')} ${match} ${among.describe(formatCommunity)}`;
    }
    const isWhole = among.key === Ranges.union(kinds.map(allOfKind)).key;
    const total = isWhole
      ? names.map((name) => `${name}.len`).join(' + ')
      : `the number of communities in ${among.describe(formatCommunity)}`;
    return describeMatch(total, holds, counts);
  },
};
