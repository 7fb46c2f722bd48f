/** What can stand between the two peers. Each listens on the bridge, as our proxy does, and has its default settings. */
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PEER_PORT, UNPROXIED_PORT, type Route } from '../support/etcd-peers.ts';
import type { OurProxy } from '../support/our-proxy.ts';
import { bridgeOf, inNetworkOf, type Workbench } from '../support/processes.ts';
import { FIRST_RELAY_PORT, setUpHaproxy, textOf, type Relay } from '../support/relays.ts';

export interface Contender {
  readonly name: string;
  readonly route: Route;
  /** The process that passes the bytes on, then any that works for it. */
  readonly pids: readonly number[];
  /** Waits for the work that this many messages in all have left behind. */
  readonly traced?: (messages: number) => Promise<unknown>;
}

/** Sets a program up in `folder`, and gives its command line. */
type Setup = (relays: readonly Relay[], folder: string) => string[];

const toxiproxy: Setup = (relays, folder) => {
  const [program, config] = [join(folder, 'toxiproxy'), join(folder, 'toxiproxy.json')];
  execFileSync('go', ['-C', 'bench/proxy/toxiproxy', 'build', '-o', program, 'tool'], { stdio: 'inherit' });
  const proxies = relays.map(({ front, back }) => ({
    name: back.host,
    listen: textOf(front),
    upstream: textOf(back),
  }));
  writeFileSync(config, JSON.stringify(proxies));
  return [program, '-config', config, '-host', '127.0.0.1', '-port', '0'];
};

const haproxy: Setup = (relays, folder) => setUpHaproxy(relays, folder, 100);

const bareRelay: Setup = (relays) => [
  process.execPath,
  join(import.meta.dirname, 'relay.mjs'),
  JSON.stringify(relays),
];

const OTHERS = { Toxiproxy: toxiproxy, HAProxy: haproxy, 'bare Node relay': bareRelay };

export function startContenders(bench: Workbench, { peers, pids, traced }: OurProxy): Contender[] {
  const direct = peers.routeTo(UNPROXIED_PORT);
  const host = bridgeOf(direct.leader.host);
  const others = Object.entries(OTHERS).map(([name, setUp], place): Contender => {
    const port = FIRST_RELAY_PORT + 2 * place;
    const route = { leader: { host, port }, follower: { host, port: port + 1 } };
    const relays = (['leader', 'follower'] as const).map((end) => ({ front: route[end], back: direct[end] }));
    const { pid } = bench.start('nsenter', [...inNetworkOf(pids.agent), ...setUp(relays, bench.folder)]);
    return { name, route, pids: [pid] };
  });
  return [
    { name: 'conan-proxy', route: peers.routeTo(PEER_PORT), pids: [pids.agent, pids.command], traced },
    ...others,
    { name: 'direct', route: direct, pids: [] },
  ];
}
