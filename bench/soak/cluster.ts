/** Seven real etcd members under `up`, with faults, a load, and tcpdump on their bridge. */
import assert from 'node:assert';
import { once } from 'node:events';
import { existsSync, mkdirSync, openSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { agentOf, until, type Workbench } from '../support/processes.ts';

export const PROXY_ADDRESS = '10.9.0.1';
const NODES = Array.from({ length: 7 }, (_, place) => ({
  name: `n${place + 1}`,
  address: `10.9.0.1${place}`,
}));

/** Only appends are struck, since two heartbeats cannot be told apart in a capture. */
const APPENDS = { at: 'after-leader-send', message: 'append' };
const PAUSE = { after: '4s' };
const SHORTEST_CYCLE_MS = 30_000;

function cycleOf(turn: number): object[] {
  const [one, other] = [NODES[turn % NODES.length].name, NODES[(turn + 3) % NODES.length].name];
  return [
    { when: APPENDS, times: 10, inject: ['drop'] },
    { when: PAUSE, inject: [{ 'network-delay': { node: one, delay: '50ms', for: '2s' } }] },
    { when: APPENDS, times: 10, inject: ['duplicate'] },
    { when: PAUSE, inject: [{ partition: { node: other, for: '1500ms' } }] },
    { when: PAUSE, inject: [] },
    { when: { ...APPENDS, at: 'before-follower-receive' }, times: 3, inject: ['reorder'] },
    { when: PAUSE, inject: [{ pause: { node: 'leader', for: '2500ms' } }] },
    { when: { after: '7s' }, inject: [] },
    { when: APPENDS, times: 5, inject: [{ delay: '100ms' }] },
    { when: PAUSE, inject: [{ restart: { node: one } }] },
    { when: PAUSE, inject: [] },
  ];
}

/** The members wait for a file, so that tcpdump can be there before their first packet. */
function composeFile(): object {
  const peers = NODES.map(({ name }) => `${name}=http://${name}:2380`).join();
  const members = NODES.map(({ name, address }) => {
    const command = `etcd --name ${name} --data-dir /etcd-data --initial-cluster ${peers} --auto-compaction-retention 1m
      --listen-peer-urls http://0.0.0.0:2380 --initial-advertise-peer-urls http://${name}:2380
      --listen-client-urls http://0.0.0.0:2379 --advertise-client-urls http://${name}:2379`;
    const placing = { networks: { default: { ipv4_address: address } } };
    const depends_on = { gate: { condition: 'service_completed_successfully' } };
    return [name, { image: 'etcd', command: command.split(/\s+/), ...placing, depends_on }] as const;
  });
  const command = ['sh', '-c', 'echo waiting; until [ -e /gate/open ]; do sleep 0.05; done'];
  return {
    services: { ...Object.fromEntries(members), gate: { command, volumes: ['./gate:/gate:ro'] } },
    networks: { default: { ipam: { config: [{ subnet: '10.9.0.0/24' }] } } },
  };
}

export interface Soaking {
  readonly pids: Readonly<Record<'agent' | 'command', number>>;
  /** Ends the load and the cluster. Returns the count of acknowledged writes, and where the records are. */
  stop(): Promise<{ writes: number; out: string; capture: string }>;
}

export async function startSoaking(bench: Workbench, durationMs: number, rate: string): Promise<Soaking> {
  const at = (name: string): string => join(bench.folder, name);
  const steps = Array.from({ length: durationMs / SHORTEST_CYCLE_MS + 1 }, (_, turn) => cycleOf(turn)).flat();
  // There are more than the time allows.
  const optional = steps.map((step) => ({ ...step, optional: true }));
  writeFileSync(at('faults.yml'), stringify({ version: 1, steps: optional }));
  writeFileSync(at('cluster.yml'), stringify(composeFile()));
  mkdirSync(at('gate'));
  const flags = ['--runtime', 'local', '--compose', at('cluster.yml'), '--faults', at('faults.yml')];
  const up = bench.start(process.execPath, ['dist/cli/main.js', 'up', ...flags, '--out', at('out')]);
  await until('the gate', () => existsSync(at('out/logs/gate.log')));
  const agent = await until('the agent', () => agentOf(up.pid));

  const inNetwork = ['--target', String(agent), '--net'];
  const listening = ['tcpdump', '-i', 'br0', '-B', '262144', '-w', '-', 'tcp portrange 20000-20099'];
  const tcpdump = bench.start('nsenter', [...inNetwork, ...listening], {
    stdio: ['ignore', openSync(at('peers.pcap'), 'w'), 'pipe'],
  });
  let said = '';
  tcpdump.stderr?.on('data', (bytes) => (said += bytes));
  await until('tcpdump', () => said.includes('listening on'));
  writeFileSync(at('gate/open'), '');
  const loading = [process.execPath, join(import.meta.dirname, 'load.mjs'), rate];
  const load = bench.start('nsenter', [...inNetwork, ...loading, ...NODES.map(({ address }) => address)], {
    stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
  });

  return {
    pids: { agent, command: up.pid },
    async stop() {
      load.send('count');
      const [writes] = (await once(load, 'message')) as [number];
      load.kill();
      up.kill('SIGINT');
      assert.deepEqual(await once(up, 'exit'), [0, null], 'the verdict of `up`');
      tcpdump.kill('SIGINT');
      await once(tcpdump, 'close');
      assert.match(said, /\n0 packets dropped by kernel/);
      return { writes, out: at('out'), capture: at('peers.pcap') };
    },
  };
}
