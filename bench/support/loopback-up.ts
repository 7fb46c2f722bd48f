/** The `up` command on a runtime that starts only the agent, on loopback. The benchmark plays the members. */
import { spawn } from 'node:child_process';
import { resolve } from 'node:path';
import type * as Preparing from '../../api/prepare.ts';
import { keepHeapTight } from '../../agent/tight-heap.ts';
import type * as Watching from '../../campaign/round/up.ts';
import type * as Reading from '../../compose/read-file.ts';
import type { Runtime, Testbed } from '../../runtime/runtime.ts';
import type { Link } from '../../model/cluster.ts';
import { PEER_ADDRESS, type Ports } from './etcd-peers.ts';

export interface LoopbackPlan {
  readonly address: string;
  readonly ports: Ports;
  readonly out: string;
}

/** These modules find files beside themselves, so they cannot be bundled with a benchmark. */
function built<Module>(path: string): Promise<Module> {
  return import(resolve('dist', path)) as Promise<Module>;
}

function loopback({ address, ports }: LoopbackPlan): Runtime['prepare'] {
  const link = (dialer: keyof Ports, listener: keyof Ports): Link => ({
    dialer,
    listener,
    dialerAddress: PEER_ADDRESS,
    peer: { address: PEER_ADDRESS, port: ports[listener] },
    proxy: { address, port: ports[listener] },
  });
  const links = [link('leader', 'follower'), link('follower', 'leader')];
  const nothing = (): Promise<void> => Promise.resolve();
  const refuse = (): never => {
    throw new Error('no service runs in this benchmark');
  };
  return (_, { agentScript, workspace }): Promise<Testbed> => {
    const agent = spawn(process.execPath, [agentScript]);
    workspace.onRelease(() => agent.stdin.end());
    return Promise.resolve({
      wiring: { links, clientLinks: [], addresses: {} },
      agent,
      nemeses: [],
      start: nothing,
      stop: nothing,
      watchFiles: refuse,
      whyNoFileLayer: refuse,
      syncFiles: refuse,
      unobserved: refuse,
      nft: refuse,
      container: refuse,
    });
  };
}

/** Runs until SIGTERM, and tells its parent how many messages are in the trace's file whenever that changes. */
export async function upOnLoopback(plan: LoopbackPlan): Promise<void> {
  const { prepare, launch } = await built<typeof Preparing>('api/prepare.js');
  const { watchCluster } = await built<typeof Watching>('campaign/round/up.js');
  const { readYamlFile } = await built<typeof Reading>('compose/read-file.js');
  keepHeapTight();
  const ending = new AbortController();
  for (const event of ['SIGTERM', 'SIGINT', 'disconnect']) process.on(event, () => ending.abort());

  const compose = ['bench/support/cluster.yml'];
  const options = { compose, runtime: 'local', out: plan.out, signal: ending.signal } as const;
  const prepared = await prepare(options, readYamlFile('bench/support/armed.yml'));
  const runtime = Object.assign(Object.create(prepared.runtime) as Runtime, { prepare: loopback(plan) });
  let messages = 0;
  const watch: Watching.Watch = {
    sequence: prepared.sequence,
    onTrace(records) {
      for (const { kind } of records) if (kind === 'message') messages++;
      if (!ending.signal.aborted) process.send?.(messages);
    },
    onOpen: () => Promise.resolve(),
    onStarted: () => undefined,
    onFinding: ({ summary }) => console.error(`the benchmark's own traffic broke a rule: ${summary}`),
  };
  await launch({ ...prepared, runtime }, { purpose: 'up' }, (harness, { path }) =>
    watchCluster(harness, watch, path),
  );
  process.exit();
}
