/** Sets, and the labels of a `case`, which BIRD keeps in the same kind of tree. */
import type { Expression, SetItem, Interval } from '../../config/syntax.ts';
import { pack } from '../../symbolic/attributes/communities.ts';
import { LARGEST_INTEGER, Ranges, type Range } from '../../symbolic/ranges.ts';
import { extendedBlock } from '../operators/editing.ts';
import type { NumberType, Value } from './values.ts';

/** The `else` of a `case` has a place in the tree too, before every number. */
const ELSE: Range = [-1n, -1n];

type Constants = (expression: Expression) => Value;

interface Labels {
  /** Absent if there are no items. */
  readonly type?: NumberType;
  /** For each group of items, the numbers that lead to it. */
  readonly members: readonly Ranges[];
}

interface Entries {
  readonly type: NumberType;
  readonly ranges: readonly Range[];
}

/** Nothing if an item is not understood, or the items are of several types. */
export function evaluateLabels(
  groups: readonly (readonly SetItem[] | 'else')[],
  constants: Constants,
): Labels | undefined {
  const types = new Set<NumberType>();
  const nodes: { range: Range; group: number }[] = [];
  for (const [group, items] of groups.entries()) {
    if (items === 'else') nodes.push({ range: ELSE, group });
    for (const item of items === 'else' ? [] : items) {
      const entries = entriesOf(item, constants);
      if (!entries) return undefined;
      types.add(entries.type);
      for (const range of entries.ranges) nodes.push({ range, group });
    }
  }
  const [type, secondType] = types;
  if (secondType) return undefined;

  // BIRD searches a balanced tree that is sorted by the ranges' starts, and so can miss a number that a wide range
  // holds, if narrower ones start inside it. The verdict must be BIRD's, and not the one that the author meant.
  nodes.sort((one, other) => Number(one.range[0] - other.range[0]));
  const found = groups.map((): Range[] => []);
  const search = (start: number, end: number, lowest: bigint, highest: bigint): void => {
    const middle = (start + end) >> 1;
    const node = nodes[middle];
    if (start >= end || !node) return;
    const [from, to] = node.range;
    found[node.group]?.push([larger(from, lowest), smaller(to, highest)]);
    search(start, middle, lowest, smaller(highest, to < from ? from : from - 1n));
    search(middle + 1, end, larger(lowest, larger(from, to) + 1n), highest);
  };
  search(0, nodes.length, 0n, 1n << 128n);
  return { type, members: found.map((ranges) => Ranges.of(ranges)) };
}

const larger = (one: bigint, other: bigint): bigint => (one > other ? one : other);
const smaller = (one: bigint, other: bigint): bigint => (one < other ? one : other);

function evaluateSpan(span: Interval, constants: Constants): { type: NumberType; range: Range } | undefined {
  const from = constants(span.from);
  const to = span.to === span.from ? from : constants(span.to);
  if (from.kind !== 'fixed' || to.kind !== 'fixed' || from.type !== to.type) return undefined;
  return { type: from.type, range: [from.value, to.value] };
}

function entriesOf(item: SetItem, constants: Constants): Entries | undefined {
  if (item.kind === 'span') {
    const span = evaluateSpan(item, constants);
    return span && { type: span.type, ranges: [span.range] };
  }
  const isPair = item.extended === undefined && item.parts.length === 2;
  const everything: Range = [0n, isPair ? 0xffffn : LARGEST_INTEGER];
  const parts = item.parts.map((part) => (part === '*' ? everything : evaluateSpan(part, constants)?.range));
  if (!parts.every((part) => part !== undefined)) return undefined;
  const [first = everything, second = everything] = parts;
  if (item.extended !== undefined) {
    const block = extendedBlock(item.extended, first[0]);
    const last = smaller(second[1], (1n << BigInt(block.bits)) - 1n);
    return { type: 'ec', ranges: [[block.first + second[0], block.first + last]] };
  }
  const type = isPair ? 'pair' : 'lc';
  if (isPair && second !== everything) {
    const heads = Array.from(
      { length: Number(first[1] - first[0]) + 1 },
      (_, index) => first[0] + BigInt(index),
    );
    return {
      type,
      ranges: heads.map((head) => [pack(type, [head, second[0]]), pack(type, [head, second[1]])]),
    };
  }
  const [lows, highs] = [parts.map(([low]) => low), parts.map(([, high]) => high)];
  return { type, ranges: [[pack(type, lows), pack(type, highs)]] };
}
