/** The proxy's own nemeses: for what passes between nodes, and for a node's processes. */
import type { FaultDescriptor, FaultOf } from '../../faults/descriptor.ts';
import { bandwidth, networkDelay, partition, reconnect } from '../../faults/kinds/network.ts';
import { gracefulRestart, kill, pause, restart, resume, start } from '../../faults/kinds/process.ts';
import { finish, type LastingFault, type Nemesis, type Started } from '../../faults/nemesis.ts';
import type { Primitive } from '../../faults/primitives.ts';
import type { FaultEffect } from '../../model/records/fault-record.ts';
import type { Route } from '../../model/routes.ts';
import { referencesOf } from '../../model/sequence/node-reference.ts';
import type { Fault } from '../../model/sequence/sequence.ts';
import { Cut } from '../delivery/cut.ts';
import type { Network } from '../delivery/network.ts';
import { Throttle } from '../delivery/throttle.ts';
import type { FaultLifetime } from './fault-lifetime.ts';
import type { Processes } from './processes.ts';

/** What the proxy's own nemeses have to work with, for one fault. */
export interface ProxyContext {
  readonly lifetime: FaultLifetime;
  readonly network: Network;
  /** Empty unless the fault's descriptor selects some. */
  readonly routes: readonly Route[];
  readonly processesOf: (node: string) => Processes;
  readonly askRuntime: (primitive: Primitive) => Promise<Started | undefined>;
  /** Ends the earlier faults that match, waits until they are undone, and gives their number. */
  readonly endEarlier: (matches: (fault: Fault, routes?: readonly Route[]) => boolean) => Promise<number>;
}

/** The nemesis for one kind of fault. */
function nemesisFor<Descriptor extends FaultDescriptor>(
  { kind }: Descriptor,
  start: (fault: FaultOf<Descriptor>, context: ProxyContext) => Started | Promise<Started>,
): Nemesis<Fault, ProxyContext> {
  return { kinds: [kind], start: async (fault, context) => start(fault as FaultOf<Descriptor>, context) };
}

const delayFrames = nemesisFor(networkDelay, ({ node, ms }, { network }) => {
  const delay = { node, ms, frames: 0 };
  network.delays.add(delay);
  return gauged(
    () => ({ touched: delay.frames, unit: 'frame', by: 'builtin' }),
    () => network.delays.delete(delay),
  );
});

const cutRoutes = nemesisFor(partition, async (_, { network, routes, lifetime, askRuntime }) => {
  const cut = new Cut(routes);
  network.cuts.add(cut);
  // Not left to `stop`, so that the cut is mended even if the runtime is slow or fails.
  void lifetime.over.then(() => {
    network.cuts.delete(cut);
    cut.mend();
  });
  const bypasses = await askRuntime({ kind: '#cut-bypasses', routes });
  const gauge = (): FaultEffect => ({ touched: cut.frames, unit: 'frame' });
  const stop = async (): Promise<FaultEffect> => {
    const { touched: packets } = await finish(bypasses);
    return { ...gauge(), connections: cut.connections, packets };
  };
  return { gauge, stop };
});

const throttleRoutes = nemesisFor(bandwidth, ({ node, bytesPerSecond }, { network, routes }) => {
  // As on a network card, what the node sends and what it receives each have the whole rate.
  const throttles = (['from', 'to'] as const)
    .map((end) => routes.filter((route) => route[end] === node))
    .map((oneWay) => new Throttle(oneWay, bytesPerSecond));
  for (const throttle of throttles) network.throttles.add(throttle);
  return gauged(
    () => ({ touched: throttles.reduce((sum, { delayedBytes }) => sum + delayedBytes, 0), unit: 'byte' }),
    () => {
      for (const throttle of throttles) {
        network.throttles.delete(throttle);
        throttle.lift();
      }
    },
  );
});

const mendRoutes = nemesisFor(reconnect, async ({ node }, { endEarlier }) => {
  const touched = await endEarlier(
    (fault, routes) => routes !== undefined && (node === undefined || referencesOf(fault).includes(node)),
  );
  return { touched, unit: 'fault' };
});

/** A fault that is undone at once, and whose effect is the last reading of its gauge. */
function gauged(gauge: () => FaultEffect, undo: () => void): LastingFault {
  return { gauge, stop: () => (undo(), Promise.resolve(gauge())) };
}

export const PROXY_NEMESES = [
  delayFrames,
  cutRoutes,
  throttleRoutes,
  mendRoutes,
  nemesisFor(restart, ({ node }, { processesOf, lifetime }) => processesOf(node).restart('kill', lifetime)),
  nemesisFor(gracefulRestart, ({ node }, { processesOf, lifetime }) => {
    // A node that shuts down has things to say, such as who is to lead next, so its messages must not wait for its exit.
    lifetime.tookHold();
    return processesOf(node).restart('shut-down', lifetime);
  }),
  nemesisFor(kill, ({ node }, { processesOf, lifetime }) => processesOf(node).hold('kill', lifetime)),
  nemesisFor(start, ({ node }, { processesOf }) => processesOf(node).start()),
  nemesisFor(pause, ({ node }, { processesOf, lifetime }) => processesOf(node).hold('pause', lifetime)),
  nemesisFor(resume, ({ node }, { processesOf }) => processesOf(node).resume()),
];
