/** HAProxy where our proxy would be: on the bridge, with each member's peer connections turned to it by NAT. */
import { execFileSync } from 'node:child_process';
import { PEER_PORT } from '../support/etcd-peers.ts';
import { bridgeOf, inNetworkOf, type Workbench } from '../support/processes.ts';
import { FIRST_RELAY_PORT, setUpHaproxy, textOf } from '../support/relays.ts';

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
  const relays = addresses.map((host, place) => ({
    front: { host: bridge, port: FIRST_RELAY_PORT + place },
    back: { host, port: PEER_PORT },
  }));
  const inside = inNetworkOf(agent);
  const { pid } = bench.start('nsenter', [...inside, ...setUpHaproxy(relays, folder, 1000)]);

  const input = `table ip relay {
    chain turn {
      type nat hook output priority -100;
      ${relays.map(({ front, back }) => `ip daddr ${back.host} tcp dport ${back.port} dnat to ${textOf(front)}`).join('\n')}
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
