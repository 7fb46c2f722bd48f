/** Finds an AS path that gives the wanted answers, or shows that there is none. */
import type { AsPath, PathSegment } from '../../../model/bgp.ts';
import { getOrInsert } from '../../../model/maps.ts';
import { findWord, negated, run } from './automata.ts';
import { describeMatch, type Answer, type Theory } from './facts.ts';
import { AS_RECEIVED, machineOf } from './path-tests.ts';
import type { Hop, MaskItem, PathEnd, PathQuestion, PathTest, PathView } from './path-tests.ts';
import { INTEGERS, LARGEST_INTEGER, Ranges } from '../ranges.ts';
import { TooHard, type StepBudget } from '../too-hard.ts';

/** Where a witness needs just some AS, it takes one that is set aside for examples (RFC 5398) if it can. */
const EXAMPLE_NUMBERS = Ranges.between(64496n, 64511n);
const NOT_ZERO = Ranges.between(1n, LARGEST_INTEGER);
const MOST_KINDS_OF_SET = 256;

type PathAnswer = Answer<PathQuestion>;

export function viewKey({ front, removed }: PathView): string {
  return `${front.join()} ${removed.key}`;
}

export function maskKey(items: readonly MaskItem[]): string {
  return items
    .map((item) => (item === 'any-run' ? '*' : `${item.among.key}${item.repeats ? '+' : ''}`))
    .join(' ');
}

function testKey(test: PathTest): string {
  if (test.kind === 'mask') return maskKey(test.items);
  return test.kind === 'same' ? test.ends.join() : test.kind === 'has-set' ? '' : test.among.key;
}

function hopsOf(path: AsPath): Hop[] {
  return path.flatMap<Hop>(({ kind, numbers }) =>
    kind.endsWith('set')
      ? [{ isSet: true, numbers: numbers.map(BigInt) }]
      : numbers.map((number) => ({ isSet: false, numbers: [BigInt(number)] })),
  );
}

function segmentsOf(hops: readonly Hop[]): AsPath {
  const segments: { kind: PathSegment['kind']; numbers: number[] }[] = [];
  for (const { isSet, numbers } of hops) {
    const last = segments.at(-1);
    if (!isSet && last?.kind === 'sequence') last.numbers.push(...numbers.map(Number));
    else segments.push({ kind: isSet ? 'set' : 'sequence', numbers: numbers.map(Number) });
  }
  return segments;
}

/** Makes one answer of the many that say what an end is not, or what the path does not contain. */
function merged(answers: readonly PathAnswer[]): PathAnswer[] {
  const denials = new Map<string, { view: PathView; kind: PathEnd | 'len' | 'contains'; sets: Ranges[] }>();
  const rest: PathAnswer[] = [];
  for (const { question, holds } of answers) {
    const { view, test } = question;
    if ('among' in test && !(test.kind === 'contains' && holds)) {
      const { kind, among } = test;
      const { sets } = getOrInsert(denials, `${kind} ${viewKey(view)}`, () => ({ view, kind, sets: [] }));
      sets.push(holds ? INTEGERS.minus(among) : among);
    } else rest.push({ question, holds });
  }
  for (const { view, kind, sets } of denials.values()) {
    rest.push({ question: { view, test: { kind, among: Ranges.union(sets) } }, holds: false });
  }
  return rest;
}

/** The sets against which a question tests every member of an AS_SET. */
function memberTests({ view, test }: PathQuestion): Ranges[] {
  const maskSets =
    test.kind === 'mask' ? test.items.flatMap((item) => (item === 'any-run' ? [] : [item.among])) : [];
  return [INTEGERS, ...maskSets, ...(test.kind === 'contains' ? [test.among] : [])].map((set) =>
    set.minus(view.removed),
  );
}

/** One AS number for each way in which the questions can see one, or several if they compare two ends. */
function representatives(answers: readonly PathAnswer[], preferred: Ranges): bigint[] {
  const questions = answers.map(({ question }) => question);
  const isCompared = questions.some(({ test }) => test.kind === 'same');
  const sets = questions.flatMap((question) => {
    const { view, test } = question;
    const compared = test.kind === 'same' ? [0n, ...view.front].map((number) => Ranges.only(number)) : [];
    return [
      ...memberTests(question),
      ...compared,
      ...('among' in test && test.kind !== 'len' ? [test.among] : []),
    ];
  });
  const tiers = [preferred, EXAMPLE_NUMBERS, NOT_ZERO, INTEGERS];
  const rank = (number: bigint): number => tiers.findIndex((tier) => tier.has(number));
  return INTEGERS.partition(sets)
    .flatMap((part) => {
      const choices = tiers.flatMap((tier) =>
        [0, 1, 2].flatMap((index) => part.intersect(tier).at(index) ?? []),
      );
      return [...new Set(choices)].slice(0, isCompared ? 3 : 1);
    })
    .sort((one, other) => rank(one) - rank(other));
}

/** One AS_SET for each way in which the questions can see one. */
function representativeSets(answers: readonly PathAnswer[], numbers: readonly bigint[]): Hop[] {
  const tests = answers.flatMap(({ question }) => memberTests(question));
  const byLook = new Map<string, readonly bigint[]>([['', []]]);
  for (const members of byLook.values()) {
    for (const larger of numbers.map((number) => [...members, number])) {
      const look = `:${tests.map((test) => larger.some((number) => test.has(number))).join()}`;
      if (!byLook.has(look)) byLook.set(look, larger);
    }
    if (byLook.size > MOST_KINDS_OF_SET) throw new TooHard('too many kinds of AS_SET bear on it');
  }
  return [...byLook.values()].slice(1).map((members) => ({ isSet: true, numbers: members }));
}

function findPath(
  answers: readonly PathAnswer[],
  preferred: Ranges,
  mayHaveSets: boolean,
  budget: StepBudget,
): Hop[] | undefined {
  const machines = answers.map(({ question, holds }) =>
    holds ? machineOf(question) : negated(machineOf(question)),
  );
  const isBanned = (number: bigint): boolean =>
    answers.some(
      ({ question: { view, test }, holds }) =>
        !holds && test.kind === 'contains' && test.among.has(number) && !view.removed.has(number),
    );
  const numbers = representatives(answers, preferred).filter((number) => !isBanned(number));
  const hops = numbers.map((number) => ({ isSet: false, numbers: [number] }));
  const alphabet = mayHaveSets ? [...hops, ...representativeSets(answers, numbers)] : hops;
  return findWord(alphabet, machines, 1, budget);
}

function describeMask(items: readonly MaskItem[]): string {
  const words = items.map((item) => {
    if (item === 'any-run') return '*';
    const hop = item.among.key === INTEGERS.key ? '?' : item.among.describe().replace(/^\[(\d+)\]$/, '$1');
    return item.repeats ? `${hop}+` : hop;
  });
  return `[= ${words.join(' ')} =]`;
}

export const PATHS: Theory<PathQuestion> = {
  key: ({ view, test }) => `${test.kind} ${testKey(test)} ${viewKey(view)}`,
  holds: (question, { attributes }) => run(machineOf(question), hopsOf(attributes.path)).accepts,
  satisfy(all, near, budget) {
    const answers = merged(all);
    const nearNumbers = near.attributes.path.flatMap(({ numbers }) => numbers);
    const preferred = Ranges.only(...nearNumbers);
    const first: PathTest = { kind: 'first', among: Ranges.only(...nearNumbers.slice(0, 1)) };
    // An ordinary path makes the better witness: one from the same neighbour, without AS_SETs.
    const fromNeighbour = { question: { view: AS_RECEIVED, test: first }, holds: true };
    const hops =
      findPath([...answers, fromNeighbour], preferred, false, budget) ??
      findPath(answers, preferred, false, budget) ??
      findPath(answers, preferred, true, budget);
    return hops && { ...near, attributes: { ...near.attributes, path: segmentsOf(hops) } };
  },
  describe({ question: { view, test }, holds }) {
    const path = viewKey(view) === viewKey(AS_RECEIVED) ? 'bgp_path' : 'the changed bgp_path';
    switch (test.kind) {
      case 'has-set':
        return `${path} has ${holds ? 'an' : 'no'} AS_SET`;
      case 'same':
        return test.ends.map((end) => `${path}.${end}`).join(holds ? ' = ' : ' != ');
      case 'mask':
        return `${path} ${holds ? '~' : '!~'} ${describeMask(test.items)}`;
      case 'contains':
        return `${path} ${holds ? '~' : '!~'} ${test.among.describe()}`;
      default:
        return describeMatch(`${path}.${test.kind}`, holds, test.among);
    }
  },
};
