/** HAProxy where our proxy would be: on the bridge, with each member's peer connections turned to it by NAT. */
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { bridgeOf, inNetworkOf, type Workbench } from '../support/processes.ts';

const PEER_PORT = 2380;
const FIRST_RELAY_PORT = 30_000;

export interface Site {
  readonly folder: string;
  /** A process in the network that has the bridge. */
  readonly agent: number;
  /** A process of each member. */
  readonly members: readonly number[];
  readonly addresses: readonly string[];
}

/** Returns its process id. The members' direct connections are reset, and they can make no more. */
export function putHaproxyBetween(bench: Workbench, { folder, agent, members, addresses }: Site): number {
  const bridge = bridgeOf(addresses[0] ?? '');
  const relays = addresses.map((address, place) => ({
    address,
    relay: `${bridge}:${FIRST_RELAY_PORT + place}`,
  }));
  const config = join(folder, 'haproxy.cfg');
  const lines = [
    ...['global', 'maxconn 1000'],
    ...['defaults', 'mode tcp', 'timeout connect 10s', 'timeout client 10m', 'timeout server 10m'],
    ...relays.flatMap(({ address, relay }) => [
      `listen ${address}`,
      `bind ${relay}`,
      `server peer ${address}:${PEER_PORT}`,
    ]),
  ];
  writeFileSync(config, `${lines.join('\n')}\n`);
  const inside = inNetworkOf(agent);
  const { pid } = bench.start('nsenter', [...inside, 'haproxy', '-q', '-db', '-f', config]);

  const input = `table ip relay {
    chain turn {
      type nat hook output priority -100;
      ${relays.map(({ address, relay }) => `ip daddr ${address} tcp dport ${PEER_PORT} dnat to ${relay}`).join('\n')}
    }
    chain refuse {
      type filter hook output priority 0;
      tcp dport ${PEER_PORT} reject with tcp reset
    }
  }\n`;
  for (const member of members) {
    execFileSync('nsenter', [...inside, 'nsenter', `--net=/proc/${member}/ns/net`, 'nft', '-f', '-'], {
      input,
    });
  }
  return pid;
}
