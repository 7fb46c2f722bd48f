/** What can stand between the two peers. Each has an address of its own, and its default settings. */
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PEER_ADDRESS, type Ports } from '../support/etcd-peers.ts';
import { startOurProxy } from '../support/our-proxy.ts';
import type { Workbench } from '../support/processes.ts';

export interface Contender {
  readonly name: string;
  readonly address: string;
  /** The process that passes the bytes on, then any that works for it. */
  readonly pids: readonly number[];
  /** Waits for the work that this many messages in all have left behind. */
  readonly traced?: (messages: number) => Promise<unknown>;
}

function relay(bench: Workbench, ports: readonly number[], address: string): Contender {
  const args = [join(import.meta.dirname, 'relay.mjs'), address, PEER_ADDRESS, ...ports.map(String)];
  return { name: 'bare Node relay', address, pids: [bench.start(process.execPath, args).pid] };
}

function toxiproxy(bench: Workbench, ports: readonly number[], address: string): Contender {
  const [program, config] = [join(bench.folder, 'toxiproxy'), join(bench.folder, 'toxiproxy.json')];
  execFileSync('go', ['-C', 'bench/proxy/toxiproxy', 'build', '-o', program, 'tool'], { stdio: 'inherit' });
  const proxies = ports.map((port) => ({
    name: String(port),
    listen: `${address}:${port}`,
    upstream: `${PEER_ADDRESS}:${port}`,
  }));
  writeFileSync(config, JSON.stringify(proxies));
  const { pid } = bench.start(program, ['-config', config, '-host', address, '-port', '0']);
  return { name: 'Toxiproxy', address, pids: [pid] };
}

function haproxy(bench: Workbench, ports: readonly number[], address: string): Contender {
  const config = join(bench.folder, 'haproxy.cfg');
  const lines = [
    ...['global', 'maxconn 100'],
    ...['defaults', 'mode tcp', 'timeout connect 10s', 'timeout client 10m', 'timeout server 10m'],
    ...ports.flatMap((port) => [
      `listen ${port}`,
      `bind ${address}:${port}`,
      `server peer ${PEER_ADDRESS}:${port}`,
    ]),
  ];
  writeFileSync(config, `${lines.join('\n')}\n`);
  return { name: 'HAProxy', address, pids: [bench.start('haproxy', ['-q', '-db', '-f', config]).pid] };
}

export async function startContenders(bench: Workbench, ports: Ports): Promise<Contender[]> {
  const both = [ports.leader, ports.follower];
  const { address, pids, traced } = await startOurProxy(bench, ports);
  return [
    { name: 'conan-proxy', address, pids: [pids.agent, pids.command], traced },
    toxiproxy(bench, both, '127.0.78.3'),
    haproxy(bench, both, '127.0.78.4'),
    relay(bench, both, '127.0.78.5'),
    { name: 'direct', address: PEER_ADDRESS, pids: [] },
  ];
}
