/** A router's BGP peerings, from `show protocols all`. */
import { USUAL_DIALECT, type Dialect } from '../../../codecs/bgp/open.ts';
import { FAMILIES, formatAddress, parseAddress, type Family } from '../../../model/bgp.ts';
import type { BirdControl } from '../../clone/control.ts';
import type { Agreement } from '../../clone/speaker.ts';

const EXTENDED_MESSAGE_BYTES = 0xffff;

export interface LivePeering {
  /** The name of the BGP protocol. */
  readonly name: string;
  readonly isEstablished: boolean;
  readonly remote?: string;
  /** These three are known once it is established. */
  readonly local?: string;
  readonly routerId?: number;
  /** How many more routes the peer may announce before it meets a limit, if it has one. */
  readonly room?: number;
  /** As the peer sees it. */
  readonly agreement: Agreement;
}

export async function readPeerings(control: BirdControl): Promise<LivePeering[]> {
  return (await control.run('show protocols all'))
    .join('\n')
    .split(/^(?=\S)/m)
    .filter((block) => /^\S+\s+BGP\s/.test(block))
    .map((block) => {
      const valueOf = (label: string): string => new RegExp(`^ +${label}: +(.*)`, 'm').exec(block)?.[1] ?? '';
      const addressOf = (label: string): string | undefined => {
        const address = parseAddress(valueOf(label).replace(/%.*/, ''));
        return address && formatAddress(address);
      };
      const [, routers = '', peers = ''] =
        /Local capabilities(.*)Neighbor capabilities(.*?)\n +Session:/s.exec(block) ?? [];
      const hasFourByteAs = valueOf('Session').includes('AS4');
      const routerId = parseAddress(valueOf('Neighbor ID'));
      return {
        name: block.slice(0, block.search(/\s/)),
        isEstablished: valueOf('BGP state') === 'Established',
        remote: addressOf('Neighbor address'),
        local: addressOf('Source address'),
        routerId: routerId && Number(routerId.address),
        room: roomIn(block),
        agreement: {
          sending: dialectBetween(peers, routers, hasFourByteAs),
          receiving: dialectBetween(routers, peers, hasFourByteAs),
        },
      };
    });
}

function roomIn(block: string): number | undefined {
  const rooms = block.split(/^ +Channel /m).flatMap((channel) => {
    const [, imported = 0, filtered = 0] = /Routes: +(\d+) imported(?:, (\d+) filtered)?/.exec(channel) ?? [];
    const limits = [...channel.matchAll(/(?:Import|Receive) limit: +(\d+)/g)];
    return limits.map(([, limit]) => Number(limit) - Number(imported) - Number(filtered));
  });
  return rooms.length === 0 ? undefined : Math.max(1, Math.min(...rooms));
}

/** From the two lists of capabilities. */
function dialectBetween(sender: string, receiver: string, hasFourByteAs: boolean): Dialect {
  const offers = (capabilities: string, way: 'RX' | 'TX', family: Family): boolean =>
    new RegExp(`^ +${way}:.* ${family}( |$)`, 'm').test(capabilities);
  const isExtended = [sender, receiver].every((capabilities) => capabilities.includes('Extended message'));
  return {
    hasFourByteAs,
    pathIds: FAMILIES.filter((family) => offers(sender, 'TX', family) && offers(receiver, 'RX', family)),
    mostBytes: isExtended ? EXTENDED_MESSAGE_BYTES : USUAL_DIALECT.mostBytes,
  };
}
