/** Other relays stand where our proxy does: on the bridge, with a port for each member. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Endpoint } from './etcd-peers.ts';

export const FIRST_RELAY_PORT = 30_000;

export interface Relay {
  readonly front: Endpoint;
  readonly back: Endpoint;
}

export function textOf({ host, port }: Endpoint): string {
  return `${host}:${port}`;
}

/** Writes its settings into `folder`, and gives its command line. */
export function setUpHaproxy(relays: readonly Relay[], folder: string, mostConnections: number): string[] {
  const config = join(folder, 'haproxy.cfg');
  const lines = [
    ...['global', `maxconn ${mostConnections}`],
    ...['defaults', 'mode tcp', 'timeout connect 10s', 'timeout client 10m', 'timeout server 10m'],
    ...relays.flatMap(({ front, back }) => [
      `listen ${back.host}`,
      `bind ${textOf(front)}`,
      `server peer ${textOf(back)}`,
    ]),
  ];
  writeFileSync(config, `${lines.join('\n')}\n`);
  return ['haproxy', '-q', '-db', '-f', config];
}
