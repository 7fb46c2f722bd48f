import { fixed, type Fixed } from './values.ts';

/** By the start of their names, in the order of BIRD's numbers, which `<` and ranges can see. */
const MEMBERS: Readonly<Record<string, string>> = {
  NET: 'IP4 IP6 VPN4 VPN6 ROA4 ROA6 FLOW4 FLOW6 IP6_SADR MPLS',
  ORIGIN: 'IGP EGP INCOMPLETE',
  ROA: 'UNKNOWN VALID INVALID',
  RTD: 'UNICAST BLACKHOLE UNREACHABLE PROHIBIT',
  RTS: 'STATIC INHERIT DEVICE STATIC_DEVICE REDIRECT RIP OSPF OSPF_IA OSPF_EXT1 OSPF_EXT2 BGP PIPE BABEL',
  SCOPE: 'HOST LINK SITE ORGANIZATION UNIVERSE UNDEFINED',
};

export const ENUMS: ReadonlyMap<string, Fixed> = new Map(
  Object.entries(MEMBERS).flatMap(([family, names]) =>
    names.split(' ').map((name, index) => [`${family}_${name}`, fixed(`enum ${family}`, index)]),
  ),
);

export function enumValue(name: string): Fixed {
  const value = ENUMS.get(name);
  if (!value) throw new Error(`${name} is not among BIRD's constants`);
  return value;
}
