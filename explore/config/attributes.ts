/** The attributes of a route that filters know by name, with their types. */
import type { Variable } from './syntax.ts';

const TYPES = {
  net: 'prefix',
  from: 'ip',
  gw: 'ip',
  proto: 'string',
  source: 'enum',
  scope: 'enum',
  dest: 'enum',
  ifname: 'string',
  ifindex: 'int',
  weight: 'int',
  gw_mpls: 'int',
  onlink: 'bool',
  preference: 'int',
  igp_metric: 'int',
  bgp_origin: 'enum',
  bgp_path: 'bgppath',
  bgp_next_hop: 'ip',
  bgp_med: 'int',
  bgp_local_pref: 'int',
  bgp_community: 'clist',
  bgp_ext_community: 'eclist',
  bgp_large_community: 'lclist',
  bgp_originator_id: 'quad',
  bgp_cluster_list: 'clist',
  bgp_atomic_aggr: 'enum',
  bgp_aggregator: 'enum',
  bgp_aigp: 'enum',
  bgp_otc: 'int',
} as const;

export type AttributeName = keyof typeof TYPES;

export const ATTRIBUTES = Object.fromEntries(
  Object.entries(TYPES).map(([name, type]) => [name, { name, type }]),
) as Readonly<Record<AttributeName, Variable>>;

/** A route from BGP has none of these until a filter sets it. */
export const OTHER_PROTOCOLS_ATTRIBUTE = /^(krt|ospf|rip|babel|ra)_/;
