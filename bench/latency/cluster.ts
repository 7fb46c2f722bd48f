/** A real etcd cluster under the real `up`, with a writer in its network. */
import assert from 'node:assert';
import { once } from 'node:events';
import { mkdirSync, readFileSync, statfsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { sum } from 'd3-array';
import { stringify } from 'yaml';
import { readProcessFile, withDescendants } from '../../runtime/host/process-table.ts';
import { addressIn, agentOf, cpuMs, inNetworkOf, until, type Workbench } from '../support/processes.ts';
import { putHaproxyBetween } from './haproxy.ts';

const FLAGS = ['--runtime', 'local', '--faults', 'bench/support/armed.yml'];

const TMPFS = 0x01021994;

/** Told that the peers use this port, we leave their real one alone. All else is as behind the proxy. */
const UNUSED_PORT = 9;

export interface Setting {
  readonly members: number;
  readonly storage: 'disk' | 'tmpfs';
}

/** What stands between the members. */
export const RELAYS = ['conan-proxy', 'HAProxy', 'nothing'] as const;

type Relay = (typeof RELAYS)[number];

export interface Cluster {
  /** Makes writes one after another, and returns the time of each in milliseconds. */
  write(count: number): Promise<number[]>;
  tracedAppends(): number;
  /** The CPU time so far. */
  spentMs(): Record<'etcd' | 'relay' | 'command', number>;
}

function composeFile(nodes: readonly string[], isProxied: boolean): string {
  const peers = nodes.map((node) => `${node}=http://${node}:2380`).join();
  const services = nodes.map((node) => {
    const command = `etcd --name ${node} --data-dir /etcd-data --initial-cluster ${peers}
      --listen-peer-urls http://0.0.0.0:2380 --initial-advertise-peer-urls http://${node}:2380
      --listen-client-urls http://0.0.0.0:2379 --advertise-client-urls http://${node}:2379`;
    return [node, { image: 'etcd', command: command.split(/\s+/) }] as const;
  });
  return stringify({
    'x-conan': isProxied ? {} : { 'peer-port': UNUSED_PORT },
    services: Object.fromEntries(services),
  });
}

export async function startCluster(bench: Workbench, setting: Setting, relay: Relay): Promise<Cluster> {
  const folder = join(bench.folder, relay);
  const [compose, out] = [join(folder, 'cluster.yml'), join(folder, 'out')];
  const nodes = Array.from({ length: setting.members }, (_, place) => `n${place + 1}`);
  mkdirSync(folder);
  writeFileSync(compose, composeFile(nodes, relay === 'conan-proxy'));
  const flags = [...FLAGS, '--compose', compose, '--out', out];
  const up = bench.start(process.execPath, ['dist/cli/main.js', 'up', ...flags], {
    env: { ...process.env, TMPDIR: folder },
    stdio: 'ignore',
  });

  const isEtcd = (pid: number): boolean => readProcessFile(pid, 'comm') === 'etcd\n';
  const running = (): number[] => withDescendants([up.pid]).filter(isEtcd);
  await until('etcd to start', () => running().length === nodes.length);
  const [member = 0] = running();
  const addresses = nodes.map((node) => addressIn(member, node));
  const agent = await until('the agent to start', () => agentOf(up.pid));
  const site = { folder, agent, members: running(), addresses };
  const relayPid = relay === 'HAProxy' ? putHaproxyBetween(bench, site) : agent;
  const script = join(import.meta.dirname, 'writer.mjs');
  const writer = bench.start('nsenter', [...inNetworkOf(agent), process.execPath, script, ...addresses], {
    stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
  });
  await once(writer, 'message');
  const storage = statfsSync(`/proc/${member}/root/etcd-data`).type === TMPFS ? 'tmpfs' : 'disk';
  assert.equal(storage, setting.storage, `etcd's data in ${folder} is on ${storage}`);

  return {
    async write(count) {
      writer.send(count);
      return ((await once(writer, 'message')) as [number[]])[0];
    },
    spentMs: () => ({
      etcd: sum(running().map(cpuMs)),
      relay: cpuMs(relayPid),
      command: cpuMs(up.pid),
    }),
    tracedAppends: () =>
      readFileSync(join(out, 'trace.jsonl'), 'utf8').split('"message":"append"').length - 1,
  };
}
