import assert from 'node:assert';
import { isIPv4 } from 'node:net';
import type { Link } from '../../../model/cluster.ts';
import { includesRoute } from '../../../model/routes.ts';
import type { Route } from '../../../model/routes.ts';
import { dropPackets } from './drop-packets.ts';

/**
 * Drops all that travels these routes without the proxy: other ports and protocols, on every shared network. The
 * rule is the receiver's, so that the sender gets no error, and comes before NAT, where what the proxy relays still
 * has the proxy's address. Returns the way to stop, which gives the number of packets dropped.
 */
export async function cutBypasses(
  routes: readonly Route[],
  links: readonly Link[],
  nftAt: (member: string, script: string) => Promise<string>,
): Promise<() => Promise<number>> {
  const stops = await Promise.all(
    [...new Set(routes.map(({ to }) => to))].map((receiver) => {
      const senders = links
        .filter(
          ({ dialer, listener }) =>
            listener === receiver && includesRoute(routes, { from: dialer, to: listener }),
        )
        .map(({ dialerAddress }) => dialerAddress);
      assert(senders.every(isIPv4));
      const matches = [...new Set(senders)].map((address) => `ip saddr ${address}`);
      return dropPackets('prerouting priority -300', matches, (script) => nftAt(receiver, script));
    }),
  );
  return async () => (await Promise.all(stops.map((stop) => stop()))).reduce((sum, each) => sum + each, 0);
}
