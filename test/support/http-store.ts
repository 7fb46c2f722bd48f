/** Three HTTP servers on loopback with one map behind them, and a round of our own clients against them. */
import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { onTestFinished, vi } from 'vitest';
import { parse } from 'yaml';
import { ClientDriver } from '../../agent/clients/client-driver.ts';
import { createMix } from '../../agent/clients/mix.ts';
import { StepClients } from '../../agent/clients/step-clients.ts';
import { basisOf } from '../../checker/tested/basis.ts';
import { validate } from '../../model/parsing/validate.ts';
import type { HistoryEvent } from '../../model/records/history.ts';
import { Roster } from '../../protocols/roster.ts';
import { command } from '../../targets/command/index.ts';
import { httpParts } from '../../targets/http/index.ts';
import { httpSchema } from '../../targets/http/settings.ts';
import { workloadsOf } from '../../targets/target.ts';
import { judge } from './judge.ts';

export const SIX_LINES = 'read: GET /key/{key}\nwrite: PUT /key/{key}\nrefused: [503]\n';

const NODES = ['n1', 'n2', 'n3'];

export interface Asked {
  node: string;
  method: string;
  url: string;
  headers: IncomingHttpHeaders;
  body: string;
}

type Reply = [status: number, body?: string, headers?: Record<string, string>];

/** It may answer in the store's place. `hang` leaves the request open. */
type Front = (asked: Asked, values: Map<string, string>) => Reply | 'hang' | undefined | false;

export const leaderOnly: Front = ({ node }) => node !== 'n1' && [503, 'not the leader'];

function plainStore({ method, url, body }: Asked, values: Map<string, string>): Reply {
  const [, key] = /^\/key\/([a-z\d-]+)$/.exec(url) ?? [];
  if (key === undefined) return [404, 'no such route'];
  if (method === 'GET') return values.has(key) ? [200, values.get(key)] : [404];
  values.set(key, body);
  return [204];
}

export async function startStore(lines: string, front: Front = () => undefined) {
  const store = { values: new Map<string, string>(), asked: [] as Asked[], front };
  const ports = new Map<string, number>();
  for (const node of NODES) {
    const server = createServer(async (request, response) => {
      const { method = '', url = '', headers } = request;
      const asked = { node, method, url, headers, body: await text(request).catch(() => undefined) };
      if (asked.body === undefined) return;
      store.asked.push(asked);
      const reply = store.front(asked, store.values) || plainStore(asked, store.values);
      if (reply !== 'hang') response.writeHead(reply[0], reply[2]).end(reply[1]);
    }).listen(0, '127.0.0.1');
    await once(server, 'listening');
    onTestFinished(() => void server.close().closeAllConnections());
    ports.set(node, (server.address() as AddressInfo).port);
  }

  const target = { ...command, ...httpParts(validate(httpSchema, parse(lines, { intAsBigInt: true }))) };
  const connect = (node: string) => {
    const others = NODES.filter((each) => each !== node).map((each) => ({ node: each, hosts: [each] }));
    const client = target.connect({ address: '127.0.0.1', port: ports.get(node), timeoutMs: 60_000, others });
    onTestFinished(() => client.close());
    return client;
  };
  return Object.assign(store, { ports, target, connect });
}

/** `patienceMs` is for how long the cluster may fail. Only a test in which it fails for ever makes that short. */
export function roundOn({ target, connect }: Awaited<ReturnType<typeof startStore>>, patienceMs = 60_000) {
  const history: HistoryEvent[] = [];
  const closing = new AbortController();
  const parts = {
    connect: async () => new Map(NODES.map((node) => [node, connect(node)])),
    workloads: workloadsOf(target),
    roster: new Roster(),
    written: new Map(),
    record: (event) => history.push(event),
    deadlines: { requestMs: 60_000, stepMs: patienceMs, requiredStepMs: patienceMs, startMs: 60_000 },
    signal: closing.signal,
  };
  const driver = new ClientDriver({
    ...parts,
    generators: createMix(target, { workload: 'kv', seed: 1 }, 1000),
  });
  onTestFinished(() => (closing.abort(), driver.close()));
  return {
    history,
    parts,
    driver,
    steps: new StepClients(parts),
    /** Runs the workload until 100 operations have succeeded. */
    async work() {
      await driver.awaitReady();
      await driver.start();
      await vi.waitUntil(() => driver.workDone >= 0.5, { timeout: 60_000 });
    },
    async pause() {
      driver.pause();
      const isQuiet = () => 2 * history.filter(({ type }) => type === 'invoke').length === history.length;
      await vi.waitUntil(isQuiet, { timeout: 60_000 });
    },
    async judge() {
      const recovery = await driver.settle(-1, patienceMs);
      const seen = { crashes: [], history, recovery, model: 'network', hadFaults: true };
      return { ...judge(seen), basis: basisOf(seen) };
    },
  };
}
