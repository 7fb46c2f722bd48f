import { join } from 'node:path';
import type { Ports } from './etcd-peers.ts';
import type { LoopbackPlan } from './loopback-up.ts';
import { agentOf, until, type Workbench } from './processes.ts';

const ADDRESS = '127.0.78.2';

export interface OurProxy {
  readonly address: string;
  readonly pids: { readonly agent: number; readonly command: number };
  /** Waits until this many messages in all have been judged and written to the trace's file. */
  traced(messages: number): Promise<unknown>;
}

/** Starts the benchmark's own `command.ts`, which calls `upOnLoopback`. */
export async function startOurProxy(bench: Workbench, ports: Ports): Promise<OurProxy> {
  const plan: LoopbackPlan = { address: ADDRESS, ports, out: join(bench.folder, 'out') };
  const command = bench.start(
    process.execPath,
    [join(import.meta.dirname, 'command.mjs'), JSON.stringify(plan)],
    {
      stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
    },
  );
  let traced = 0;
  command.on('message', (count: number) => (traced = count));
  return {
    address: ADDRESS,
    pids: { command: command.pid, agent: await until('the agent to start', () => agentOf(command.pid)) },
    traced: (messages) => until(`a trace of ${messages} messages`, () => traced === messages),
  };
}
