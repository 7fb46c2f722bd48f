/** `add`, `delete`, `filter` and `prepend`, and the communities that they take. */
import type { ExtendedKind } from '../../config/syntax.ts';
import { allOfKind, COMMUNITY_KINDS, pack } from '../../symbolic/attributes/communities.ts';
import { IPV4_ADDRESSES, IPV4_BASE } from '../../symbolic/attributes/numbers.ts';
import { INTEGERS, Ranges } from '../../symbolic/ranges.ts';
import { combine } from '../values/cases.ts';
import { isAmong, spelledOut } from './numbers.ts';
import { ERROR, fixed, isNumber, opaque } from '../values/values.ts';
import type { Cases, OperatorSite, Value } from '../values/values.ts';

const LARGEST_SHORT = 0xffffn;
const CHOSEN_BY_PEER = 'a community made from a number that the peer chooses';

export function prepend(site: OperatorSite, path: Value, number: Value): Value {
  if (path.kind !== 'bgppath' || !isNumber(number, 'int')) return ERROR;
  if (number.kind === 'varying') {
    return opaque(site, 'a path that starts with a number that the peer chooses');
  }
  return {
    kind: 'bgppath',
    isDefined: true,
    view: { ...path.view, front: [number.value, ...path.view.front] },
  };
}

export function edit(
  site: OperatorSite,
  operator: 'add' | 'delete' | 'filter',
  subject: Value,
  change: Value,
): Value {
  if (subject.kind !== 'list' && subject.kind !== 'bgppath') return ERROR;
  const type = subject.kind === 'list' ? subject.list.kind : 'int';
  if (change.kind === 'list' || change.kind === 'varying' || ('type' in change && change.type === 'ip')) {
    return opaque(site, `\`${operator}\` with anything but a constant or a set`);
  }
  const isOne = change.kind === 'fixed' && change.type === type;
  if (operator === 'add') {
    return isOne && subject.kind === 'list' ? { kind: 'list', list: subject.list.add(change.value) } : ERROR;
  }

  let named: Ranges;
  if (change.kind === 'set' && (change.type ?? type) === type) named = change.members;
  else if (isOne && operator === 'delete') named = Ranges.only(change.value);
  else return ERROR;
  const unwanted = operator === 'delete' ? named : (type === 'int' ? INTEGERS : allOfKind(type)).minus(named);
  if (subject.kind === 'list') return { kind: 'list', list: subject.list.delete(unwanted) };
  const { front, removed } = subject.view;
  const view = {
    front: front.filter((number) => !unwanted.has(number)),
    removed: Ranges.union([removed, unwanted]),
  };
  return { ...subject, view };
}

/** `(a, b)` or `(a, b, c)`. */
export function makeCommunity(site: OperatorSite, operands: readonly Value[]): Cases {
  const { space } = site;
  const kind = operands.length === 2 ? 'pair' : 'lc';
  const allowed = kind === 'pair' ? Ranges.between(0n, LARGEST_SHORT) : INTEGERS;
  const spelled = operands.map((operand) => spelledOut(site, operand));
  return combine(site, spelled, (parts) => {
    if (!parts.every((part) => isNumber(part, 'int'))) return ERROR;
    const isValid = space.all(kind === 'lc' ? [] : parts.map((part) => isAmong(space, part, allowed)));
    const numbers = parts.flatMap((part) => (part.kind === 'fixed' ? part.value : []));
    const value =
      numbers.length === parts.length ? fixed(kind, pack(kind, numbers)) : opaque(site, CHOSEN_BY_PEER);
    return [
      { when: isValid, value },
      { when: space.not(isValid), value: ERROR },
    ];
  });
}

/** The first of the extended communities with this key, and how many bits are left for their values. */
export function extendedBlock(
  kind: ExtendedKind,
  key: bigint,
  isAddress = false,
): { first: bigint; bits: number } {
  const { base } = COMMUNITY_KINDS.ec;
  if (kind === 'generic') return { first: base + (key << 32n), bits: 32 };
  const format = isAddress ? 0x100n : key > LARGEST_SHORT ? 0x200n : 0n;
  const bits = format === 0n ? 32 : 16;
  return { first: base + BigInt.asUintN(64, (kind | format) << 48n) + (key << BigInt(bits)), bits };
}

export function makeExtended(site: OperatorSite, kind: ExtendedKind, key: Value, number: Value): Value {
  if (!isNumber(key) || !isNumber(number, 'int')) return ERROR;
  if (key.kind === 'varying' || number.kind === 'varying') return opaque(site, CHOSEN_BY_PEER);
  const isAddress = key.type === 'ip' && IPV4_ADDRESSES.has(key.value);
  if (key.type !== 'int' && !isAddress) return ERROR;
  const { first, bits } = extendedBlock(kind, isAddress ? key.value - IPV4_BASE : key.value, isAddress);
  return number.value >> BigInt(bits) ? ERROR : fixed('ec', first + number.value);
}
