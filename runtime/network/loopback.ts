/** Lets the agent, and nobody else, reach a client port on which a member listens only on its own loopback. */
import assert from 'node:assert';
import { isIPv4 } from 'node:net';
import type { Logger } from 'pino';
import type { Member } from '../../deployment/service.ts';
import { messageOf } from '../../model/errors.ts';
import { REACHED_LOOPBACK } from '../../targets/common/loopback.ts';
import type { Wiring } from './wiring.ts';

/** Matches a packet for which there is a socket. nftables can ask that only by way of a property, so both values count. */
const HAS_LISTENER = 'socket transparent { 0, 1 }';

/** These rules are loaded apart from the rest, since not every machine allows them and most clusters can do without. */
export async function openLoopbackToAgent(
  members: readonly Member[],
  wiring: Wiring,
  /** Runs an nftables script in a member's network, which must have `route_localnet` on. */
  nft: (member: string, script: string) => Promise<unknown>,
  logger: Logger,
): Promise<void> {
  const loaded = members.flatMap(({ name, client }) => {
    const address = wiring.addresses[name];
    return 'port' in client && address ? nft(name, rulesFor(name, address, client.port, wiring)) : [];
  });
  await Promise.all(loaded).catch((error: unknown) => {
    const [cause] = messageOf(error).split('\n');
    logger.info(
      `client ports that listen on loopback only are out of reach, which takes nft_socket and route_localnet: ${cause}`,
    );
  });
}

/**
 * Each connection is decided when it arrives: it goes to loopback only if nothing listens on the member's address. It
 * then comes from loopback too, as a server that listens only there may insist. Where clients go through the proxy,
 * it takes a link of its own, since the proxy's onward connection would no longer show whose it is.
 */
function rulesFor(node: string, address: string, port: number, { links, clientLinks }: Wiring): string {
  const agent = links.find(({ peer }) => peer.address === address)?.proxy.address ?? '';
  assert([address, agent].every(isIPv4));
  const via = clientLinks.find((link) => link.node === node && link.toLoopback)?.proxy;
  const loopback = `${REACHED_LOOPBACK}:${port}`;
  return `table ip conan_loopback {
    chain prerouting {
      type nat hook prerouting priority -107;
      ip saddr != ${agent} return
      ip daddr ${address} tcp dport ${port} ${HAS_LISTENER} return
      ip daddr ${address} tcp dport ${port} dnat to ${via ? `${via.address}:${via.port}` : loopback}
      ${via ? `tcp dport ${via.port} dnat to ${loopback}` : ''}
    }
    chain input {
      type nat hook input priority 100;
      ip saddr ${agent} ip daddr ${REACHED_LOOPBACK} snat to ${REACHED_LOOPBACK}
    }
  }\n`;
}
