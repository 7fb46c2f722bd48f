/** What follows a dot: `net.len`, `bgp_path.last`. */
import { ADDRESS_BITS, prefixOf } from '../../../model/bgp.ts';
import { TRUE } from '../../symbolic/bdd.ts';
import { addressOfNumber, IPV4_ADDRESSES, numberOfAddress } from '../../symbolic/attributes/numbers.ts';
import { choose, combine } from '../values/cases.ts';
import type { CommunityList } from '../values/community-list.ts';
import { enumValue } from '../values/enums.ts';
import { calculate, isAmong } from './numbers.ts';
import { always, bool, ERROR, fixed, isNumber, opaque, varying } from '../values/values.ts';
import type { Cases, Fixed, OperatorSite, Value, Varying } from '../values/values.ts';

/** Each part of a list that only some routes keep doubles the cases of its length. */
const MOST_OPTIONAL_PARTS = 6;

/** For each type of community, where its named parts lie: the shift, and the number of bits. */
const COMMUNITY_PARTS: Readonly<Record<string, readonly [bigint, number]>> = {
  'pair asn': [16n, 16],
  'pair data': [0n, 16],
  'lc asn': [64n, 32],
  'lc data1': [32n, 32],
  'lc data2': [0n, 32],
};

const KNOWN =
  'len type ip first last last_nonaggregated is_v4 mask asn data data1 data2 maxlen rd src dst'.split(' ');

export function member(site: OperatorSite, name: string, subject: Value, argument?: Value): Value | Cases {
  const { space } = site;
  if (!KNOWN.includes(name)) return opaque(site, `\`${name}\``);
  if (subject.kind === 'prefix') {
    const { prefix } = subject;
    if (name === 'len') return prefix ? fixed('int', prefix.length) : varying('int', { of: 'prefix-length' });
    if (name === 'type') return enumValue((prefix ?? space).family === 'ipv4' ? 'NET_IP4' : 'NET_IP6');
    if (name !== 'ip') return ERROR;
    return prefix
      ? fixed('ip', numberOfAddress(prefix))
      : varying('ip', { of: 'prefix-address', kept: space.trie.bits });
  }
  if (subject.kind === 'bgppath') {
    const part = (['first', 'last', 'last_nonaggregated', 'len'] as const).find((each) => each === name);
    return part ? varying('int', { of: 'path', view: subject.view, part }) : ERROR;
  }
  if (subject.kind === 'list' && name === 'len') return lengthOf(site, subject.list);
  if (isNumber(subject, 'ip')) {
    if (name === 'is_v4') return bool(isAmong(space, subject, IPV4_ADDRESSES));
    return name === 'mask' && isNumber(argument, 'int') ? mask(site, subject, argument) : ERROR;
  }
  const [shift, bits] = (subject.kind === 'fixed' && COMMUNITY_PARTS[`${subject.type} ${name}`]) || [];
  return subject.kind === 'fixed' && shift !== undefined
    ? fixed('int', BigInt.asUintN(bits ?? 0, subject.value >> shift))
    : ERROR;
}

function mask(site: OperatorSite, address: Fixed | Varying, length: Fixed | Varying): Value {
  const kept = length.kind === 'fixed' ? Number(length.value) : Infinity;
  if (address.kind === 'fixed') {
    const plain = addressOfNumber(address.value);
    if (kept <= ADDRESS_BITS[plain.family]) return fixed('ip', numberOfAddress(prefixOf(plain, kept)));
  } else if (address.source.of === 'prefix-address' && kept <= site.space.trie.bits) {
    return varying('ip', { of: 'prefix-address', kept: Math.min(kept, address.source.kept) });
  }
  return opaque(site, 'this use of `mask`');
}

function lengthOf(site: OperatorSite, list: CommunityList): Value | Cases {
  const { parts, additions } = list.lengthTerms();
  if (parts.filter(({ kept }) => kept !== TRUE).length > MOST_OPTIONAL_PARTS) {
    return opaque(site, 'the length of a list after so many conditional deletions');
  }
  const zero = always(fixed('int', 0));
  const terms = [
    ...parts.map(({ among, kept }) =>
      choose(site, kept, always(varying('int', { of: 'communities', among })), zero),
    ),
    ...additions.map((when) => choose(site, when, always(fixed('int', 1)), zero)),
  ];
  return terms.reduce(
    (sum, term) =>
      combine(site, [sum, term], ([left = ERROR, right = ERROR]) => calculate(site, '+', left, right)),
    zero,
  );
}
