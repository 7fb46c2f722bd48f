/** The work of a fault-free round with no proxy, namespace, trace or verdict: the same members, clients and workload. */
import assert from 'node:assert';
import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { rm } from 'node:fs/promises';
import { createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ClientDriver } from '../../agent/clients/client-driver.ts';
import { deadlinesFor } from '../../agent/round/deadlines.ts';
import { WORKLOAD_PREFIX } from '../../agent/clients/prober.ts';
import { etcd as target } from '../../targets/etcd/index.ts';
import { workloadsOf } from '../../targets/target.ts';
import { until } from '../../agent/until.ts';
import type { Cluster } from '../../deployment/deployment.ts';
import { commandLineOf, type Member } from '../../deployment/service.ts';
import { Random } from '../../model/random.ts';
import { Roster } from '../../protocols/roster.ts';

const ADDRESS = '127.0.0.1';
const PORTS = [2379, 2380];
const MOST_TRIES = 5000;

/** A free port on loopback for each `NAME:PORT` of the etcd example. */
async function freePorts({ members }: Cluster): Promise<Map<string, number>> {
  const names = members.flatMap(({ name }) => PORTS.map((port) => `${name}:${port}`));
  const servers = names.map(() => createServer().listen(0, ADDRESS));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = new Map(names.map((name, index) => [name, (servers[index].address() as AddressInfo).port]));
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}

function startMember({ name, service }: Member, ports: Map<string, number>, folder: string): ChildProcess {
  const moved = (text: string): string =>
    text
      .replaceAll('0.0.0.0', name)
      .replace(/\w+:23(79|80)/g, (written) => `${ADDRESS}:${ports.get(written)}`)
      .replace('/etcd-data', join(folder, name));
  const [program, ...args] = commandLineOf(service).map(moved);
  const variables = Object.entries(service.environment).map(([key, value]) => [key, moved(value)]);
  return spawn(program, args, {
    env: { PATH: process.env.PATH, ...Object.fromEntries(variables) },
    stdio: 'ignore',
  });
}

/** `until` polls too slowly for this: each member's lost milliseconds would flatter our ratio. */
async function awaitPeerPort(port?: number): Promise<void> {
  for (let tries = 0; tries < MOST_TRIES; tries++) {
    const response = await fetch(`http://${ADDRESS}:${port}/version`).catch(() => undefined);
    if (await response?.text()) return;
    await sleep(2);
  }
  throw new Error('a bare member never served its peers');
}

/** Members start in turn. Started at once, they ask each other for the member list too early, and lose seconds. */
export async function runBare(cluster: Cluster, seed: number, folder: string): Promise<void> {
  const ports = await freePorts(cluster);
  const exits = new Map<ChildProcess, Promise<unknown>>();
  try {
    for (const member of cluster.members) {
      const child = startMember(member, ports, folder);
      exits.set(child, once(child, 'exit'));
      await awaitPeerPort(ports.get(`${member.name}:2380`));
    }
    await work(cluster, seed, ports);
  } finally {
    for (const child of exits.keys()) child.kill('SIGKILL');
    await Promise.all(exits.values());
    await rm(folder, { recursive: true, force: true });
  }
}

async function work({ members, timeouts }: Cluster, seed: number, ports: Map<string, number>): Promise<void> {
  const deadlines = deadlinesFor(timeouts, target);
  const { signal } = new AbortController();
  const clientOf = (name: string) =>
    target.connect({
      address: ADDRESS,
      port: ports.get(`${name}:2379`) ?? 0,
      timeoutMs: deadlines.requestMs,
    });
  const driver = new ClientDriver({
    connect: () => Promise.resolve(new Map(members.map(({ name }) => [name, clientOf(name)]))),
    workloads: workloadsOf(target),
    generators: [target.workloads.kv.generator(WORKLOAD_PREFIX, new Random(seed), deadlines.requestMs)],
    roster: new Roster(),
    record: () => undefined,
    deadlines,
    signal,
  });
  try {
    await driver.awaitReady();
    await driver.start();
    assert(await until(() => driver.workDone >= 1, deadlines.stepMs, signal), 'the workload never ended');
    driver.pause();
    assert((await driver.settle(0, deadlines.joinMs)).committed, 'the bare cluster committed no write');
  } finally {
    await driver.close();
  }
}
