/** A running service of `up`, whose network the benchmark uses as its own. */
import { once } from 'node:events';
import type { Server, Socket } from 'node:net';
import { join } from 'node:path';
import type { SocketOrder } from './lender.ts';
import { inNetworkOf, until, type Workbench } from './processes.ts';

export interface Member {
  readonly address: string;
  listen(port: number): Promise<Server>;
  /** Tries until something listens there. */
  dial(host: string, port: number): Promise<Socket>;
}

export function enter(bench: Workbench, agent: number, pid: number, address: string): Member {
  const program = ['nsenter', `--net=/proc/${pid}/ns/net`, process.execPath];
  const lender = bench.start(
    'nsenter',
    [...inNetworkOf(agent), ...program, join(import.meta.dirname, 'lender.mjs')],
    { stdio: ['ignore', 'ignore', 'inherit', 'ipc'] },
  );
  const borrow = async <Handle>(order: SocketOrder): Promise<Handle> => {
    lender.send(order);
    return ((await once(lender, 'message')) as [string, Handle])[1];
  };
  return {
    address,
    listen: (port) => borrow<Server>({ port }),
    dial: (host, port) =>
      until(`${host}:${port} to listen`, () => borrow<Socket | undefined>({ host, port })),
  };
}
