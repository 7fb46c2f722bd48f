/** The nemeses for what passes between nodes. */
import { bandwidth, networkDelay, partition, reconnect } from '../../faults/kinds/network.ts';
import { finish, type LastingFault } from '../../faults/nemesis.ts';
import type { FaultEffect } from '../../model/records/fault-record.ts';
import { referencesOf } from '../../model/sequence/node-reference.ts';
import { Cut } from '../delivery/cut.ts';
import { Throttle } from '../delivery/throttle.ts';
import { nemesisFor } from './context.ts';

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

export const LINK_NEMESES = [delayFrames, cutRoutes, throttleRoutes, mendRoutes];
