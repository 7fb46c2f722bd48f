/** What BIRD does with an UPDATE before any filter runs: which routes it drops, and what the rest look like. */
import type { Family } from '../../model/bgp.ts';
import { ATTRIBUTES, type AttributeName } from '../config/attributes.ts';
import type { Variable } from '../config/syntax.ts';
import type { Peering, Router } from '../router.ts';
import { FALSE, type Bdd } from '../symbolic/bdd.ts';
import type { Theory } from '../symbolic/attributes/facts.ts';
import {
  ABSENT,
  IPV4_BASE,
  LOCAL_PREFERENCE,
  MED,
  NEXT_HOP,
  numberOfAddress,
  ORIGIN,
} from '../symbolic/attributes/numbers.ts';
import { AS_RECEIVED } from '../symbolic/attributes/path-tests.ts';
import { INTEGERS, LARGEST_INTEGER, Ranges } from '../symbolic/ranges.ts';
import type { RouteSpace } from '../symbolic/space.ts';
import { CommunityList } from './values/community-list.ts';
import { enumValue } from './values/enums.ts';
import { emptyValue } from './values/literals.ts';
import { always, fixed, UNMODELLED, varying, VOID } from './values/values.ts';
import type { Cases, NumberType, Value } from './values/values.ts';

const DEFAULT_PREFERENCE = 100;

const block = (start: bigint, hostBits: bigint): Ranges =>
  Ranges.between(start << hostBits, ((start + 1n) << hostBits) - 1n);

const LOOPBACK_IPV4 = block(127n, 24n);
export const LINK_LOCAL = block(0xfe80n >> 6n, 118n);
const BOGUS_IPV4 = Ranges.union([
  block(0n, 24n),
  LOOPBACK_IPV4,
  block(0xen, 28n),
  Ranges.only(LARGEST_INTEGER),
]);
const SOUND_IPV4 = INTEGERS.minus(BOGUS_IPV4);

/** Under ::/64, only the two forms that hold an IPv4 address pass. The address zero passes in both families. */
const BOGUS_ADDRESSES: Readonly<Record<Family, Ranges>> = {
  ipv4: BOGUS_IPV4.minus(Ranges.only(0)),
  ipv6: Ranges.union([block(0n, 64n), LINK_LOCAL, block(0xffn, 120n)]).minus(
    Ranges.union([Ranges.only(0), SOUND_IPV4, SOUND_IPV4.shift(IPV4_BASE)]),
  ),
};

const NO_NEXT_HOP = Ranges.union([Ranges.only(0, IPV4_BASE), LINK_LOCAL]);
const NEVER_ON_A_LINK = Ranges.union([
  LOOPBACK_IPV4.shift(IPV4_BASE),
  Ranges.only(1, IPV4_BASE + LARGEST_INTEGER),
]);

/** The routes that get as far as the import filter. The configuration does not say which next hops are on the link. */
export function reachingFilter(space: RouteSpace, router: Router, peering: Peering): Bdd {
  const { protocol, localAs, remoteAs, localAddress, isDirect } = peering;
  const option = (key: string): number | undefined => router.number(protocol, key);
  const ownNumbers = Ranges.only(localAs, option('confederation') || localAs);
  const own = localAddress ? Ranges.only(numberOfAddress(localAddress)) : Ranges.NONE;
  const dropped = [
    option('allow local as') ? FALSE : space.askOfPath({ kind: 'contains', among: ownNumbers }),
    option('allow as sets') === 0 ? space.askOfPath({ kind: 'has-set' }) : FALSE,
    option('enforce first as')
      ? space.not(space.askOfPath({ kind: 'first', among: Ranges.only(remoteAs) }))
      : FALSE,
    space.ask(
      NEXT_HOP[space.family],
      isDirect ? Ranges.union([NO_NEXT_HOP, NEVER_ON_A_LINK, own]) : NO_NEXT_HOP,
    ),
    space.trie.withAddress(BOGUS_ADDRESSES[space.family]),
  ];
  return space.not(space.any(dropped));
}

export function attributesOnArrival(
  space: RouteSpace,
  router: Router,
  peering: Peering,
): Map<Variable, Cases> {
  const { protocol, localAs, remoteAs, address, isRange, isDirect } = peering;
  const channel = protocol.channels.get(space.family) ?? protocol;
  const sent = (type: NumberType, name: string, theory: Theory<Ranges>): Value =>
    varying(type, { of: 'attribute', name, theory });
  const optional = (theory: Theory<Ranges>, whenAbsent: Value, whenSent: Value): Cases => {
    const isAbsent = space.ask(theory, Ranges.only(ABSENT));
    return [
      { when: isAbsent, value: whenAbsent },
      { when: space.not(isAbsent), value: whenSent },
    ];
  };
  const maySetPreference = localAs === remoteAs || router.number(protocol, 'allow bgp_local_pref');
  // Next hops that are link-local, or of the other family, are not among those that we try.
  const hasOtherNextHops = LINK_LOCAL.has(address.address) || router.number(channel, 'extended next hop');
  const nextHop = hasOtherNextHops ? UNMODELLED : sent('ip', 'bgp_next_hop', NEXT_HOP[space.family]);

  const known: Partial<Record<AttributeName, Value | Cases>> = {
    net: { kind: 'prefix' },
    source: enumValue('RTS_BGP'),
    scope: enumValue('SCOPE_UNIVERSE'),
    preference: fixed('int', router.number(channel, 'preference') ?? DEFAULT_PREFERENCE),
    igp_metric: VOID,
    bgp_origin: sent('enum ORIGIN', 'bgp_origin', ORIGIN),
    bgp_path: { kind: 'bgppath', view: AS_RECEIVED, isDefined: true },
    bgp_next_hop: nextHop,
    bgp_med: optional(MED, VOID, sent('int', 'bgp_med', MED)),
    // BIRD discards one that an external peer sends, and then does not put the default in its place.
    bgp_local_pref: optional(
      LOCAL_PREFERENCE,
      fixed('int', router.number(protocol, 'default bgp_local_pref') ?? DEFAULT_PREFERENCE),
      maySetPreference ? sent('int', 'bgp_local_pref', LOCAL_PREFERENCE) : VOID,
    ),
    bgp_community: { kind: 'list', list: CommunityList.received(space, 'pair') },
    bgp_ext_community: { kind: 'list', list: CommunityList.received(space, 'ec') },
    bgp_large_community: { kind: 'list', list: CommunityList.received(space, 'lc') },
    ...(!isRange && {
      from: fixed('ip', numberOfAddress(address)),
      proto: { kind: 'string', text: protocol.name },
    }),
    ...(isDirect &&
      !channel.settings.has('gateway recursive') && { gw: nextHop, dest: enumValue('RTD_UNICAST') }),
  };
  const store = new Map<Variable, Cases>();
  for (const [name, variable] of Object.entries(ATTRIBUTES)) {
    const value = known[name as AttributeName] ?? UNMODELLED;
    store.set(variable, 'kind' in value ? always(value) : value);
  }
  for (const variable of router.configuration.customAttributes) {
    store.set(variable, always(emptyValue(space, variable.type)));
  }
  return store;
}
