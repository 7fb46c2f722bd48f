/** The router's configuration, with what ties it to its machine and its links replaced. No filter is changed. */
import { ADDRESS_BITS, formatAddress, formatPrefix, type Address } from '../../model/bgp.ts';
import { quoteName } from '../clone/control.ts';
import type { BirdProtocol } from '../config/syntax.ts';
import { getOrInsert } from '../../model/maps.ts';
import type { KnownRoas, Peering, Router } from '../router.ts';
import { isLinkLocal, ROUTER_INTERFACE, spareAddress } from './network.ts';

/** An extra peering, which announces the table's routes whose real peering is not known. */
export const FEEDER = { name: 'conan_proxy_table', as: 4_294_967_293, address: spareAddress('ipv4', 1) };

const DROPPED_STATEMENTS = ['log', 'mrtdump', 'watchdog', 'router'];
const DROPPED_PROTOCOLS = ['rpki', 'mrt', 'perf', 'device'];
/** A limit would end the peering once enough witnesses were announced together. */
const DROPPED_OPTIONS = ['vrf', 'import limit', 'receive limit', 'export limit'];
const DROPPED_BGP_OPTIONS = [
  'local',
  'neighbor',
  'source address',
  'strict bind',
  'interface',
  'password',
  'ttl security',
  'bfd',
  'require roles',
];

/** The peerings that the clone establishes, each with the address from which we speak on it. */
export type ClonePeerings = ReadonlyMap<Peering, Address>;

export function cloneConfiguration(
  router: Router,
  explored: Peering,
  clonePeerings: ClonePeerings,
  roas?: KnownRoas,
): string {
  const { tokens, protocols, others } = router.configuration;
  const pieces = tokens.map(({ gap, text }) => gap + text);
  const drop = ({ start, end }: { start: number; end: number }): void => void pieces.fill('', start, end);
  for (const statement of others) if (DROPPED_STATEMENTS.includes(statement.key)) drop(statement);
  for (const protocol of protocols) {
    const dropped = [...DROPPED_OPTIONS, ...(protocol.type === 'bgp' ? DROPPED_BGP_OPTIONS : [])];
    for (const option of protocol.optionRanges) if (dropped.includes(option.key)) drop(option);
    if (DROPPED_PROTOCOLS.includes(protocol.type)) drop(protocol);
  }
  for (const peering of router.peerings) {
    pieces[peering.protocol.end - 1] = `\n${endpoints(peering, clonePeerings.get(peering))} }`;
  }
  return [
    'log stderr { fatal, bug };',
    `router id ${formatAddress(spareAddress('ipv4', 0))};`,
    pieces.join(''),
    'protocol device conan_proxy_device {}',
    feeder(router, explored),
    ...nextHopRoutes(router, clonePeerings),
    ...roaRoutes(roas),
    '',
  ].join('\n');
}

/** A protocol made from another protocol, and not from a template, already has the neighbour that we gave that one. */
export function inheritsNeighbor({ parent }: BirdProtocol): boolean {
  return parent !== undefined && (!parent.isTemplate || inheritsNeighbor(parent));
}

/** A peering is disabled unless we speak on it, from the address `ours`. */
function endpoints({ protocol, localAs, remoteAs, address: configured }: Peering, ours?: Address): string {
  const address = ours ?? configured;
  const scope = isLinkLocal(address) ? ` % ${ROUTER_INTERFACE}` : '';
  const neighbor = inheritsNeighbor(protocol) ? '' : `${formatAddress(address)}${scope}`;
  return `local as ${localAs}; neighbor ${neighbor} as ${remoteAs}; passive on; disabled ${ours ? 'off' : 'on'};`;
}

function feeder(router: Router, explored: Peering): string {
  const channels = explored.families.map(
    (family) =>
      `${family} { table ${quoteName(router.destinationsOf(explored, family)[0] ?? '')}; import all; export none; };`,
  );
  return `protocol bgp ${FEEDER.name} {
    local as ${FEEDER.as + 1}; neighbor ${formatAddress(FEEDER.address)} as ${FEEDER.as};
    passive on; allow bgp_local_pref; ${channels.join(' ')} }`;
}

/** In place of an interior protocol. Without a way to its next hop, a multihop peer's route would never be the best. */
function nextHopRoutes(router: Router, clonePeerings: ClonePeerings): string[] {
  const byChannel = new Map<string, Set<string>>();
  for (const peering of clonePeerings.keys()) {
    for (const family of peering.families) {
      const channel = peering.protocol.channels.get(family) ?? peering.protocol;
      if (peering.isDirect && !channel.settings.has('gateway recursive')) continue;
      const key = `${family} { table ${quoteName(channel.interiorTable ?? router.tableOf(channel, family))}; preference 1; };`;
      const prefixes = getOrInsert(
        byChannel,
        key,
        () => new Set([formatPrefix({ family, address: 0n, length: 0 })]),
      );
      if (peering.address.family === family) {
        prefixes.add(formatPrefix({ ...peering.address, length: ADDRESS_BITS[family] }));
      }
    }
  }
  return [...byChannel].map(([channel, prefixes], index) => {
    const routes = [...prefixes].map((prefix) => `route ${prefix} via "${ROUTER_INTERFACE}";`);
    return `protocol static conan_proxy_next_hops${index} { ${channel} ${routes.join(' ')} }`;
  });
}

function roaRoutes(roas: KnownRoas = new Map()): string[] {
  return [...roas].flatMap(([table, entries], index) => {
    const routes = entries.map(
      ({ prefix, longest, as }) => `route ${formatPrefix(prefix)} max ${longest} as ${as};`,
    );
    const channel = `${entries[0]?.prefix.family === 'ipv4' ? 'roa4' : 'roa6'} { table ${quoteName(table)}; };`;
    return entries.length === 0
      ? []
      : [`protocol static conan_proxy_roas${index} { ${channel}\n${routes.join('\n')} }`];
  });
}
