/** The faults on what passes between nodes. */
import type { FaultEffect } from '../../model/records/fault-record.ts';
import { nodesOf } from '../../faults/system.ts';
import { Cut } from '../delivery/cut.ts';
import { Throttle } from '../delivery/throttle.ts';
import type { Action, FaultContext, StopDropping } from './action.ts';

/** Lets packets be dropped until the fault is over, and gives their number. */
async function dropWhileItLasts(stop: StopDropping, context: FaultContext): Promise<number> {
  const endOutage = context.network.beginOutage();
  await context.lifetime.last();
  const packets = await stop();
  endOutage(packets);
  return packets;
}

export const networkLoss: Action<'network-loss'> = async ({ node, percent }, context) => {
  const touched = await dropWhileItLasts(await context.control.losePackets(node, percent), context);
  return { touched, unit: 'packet' };
};

export const networkDelay: Action<'network-delay'> = async ({ node, ms }, context) => {
  const delay = { node, ms, frames: 0 };
  const effect = (context.lifetime.gauge = (): FaultEffect => ({ touched: delay.frames, unit: 'frame' }));
  context.network.delays.add(delay);
  await context.lifetime.last();
  context.network.delays.delete(delay);
  return effect();
};

export const partition: Action<'partition'> = async (_, context) => {
  const { network, control, routes } = context;
  const cut = new Cut(routes);
  const effect = (context.lifetime.gauge = (): FaultEffect => ({ touched: cut.frames, unit: 'frame' }));
  network.cuts.add(cut);
  void context.lifetime.over.then(() => {
    network.cuts.delete(cut);
    cut.mend();
  });
  const packets = await dropWhileItLasts(await control.cutBypasses(routes), context);
  return { ...effect(), connections: cut.connections, packets };
};

export const bandwidth: Action<'bandwidth'> = async ({ node, bytesPerSecond }, context) => {
  const { network, routes } = context;
  // As on a network card, what the node sends and what it receives each have the whole rate.
  const throttles = (['from', 'to'] as const).map(
    (end) =>
      new Throttle(
        routes.filter((route) => route[end] === node),
        bytesPerSecond,
      ),
  );
  const effect = (context.lifetime.gauge = (): FaultEffect => ({
    touched: throttles.reduce((sum, { delayedBytes }) => sum + delayedBytes, 0),
    unit: 'byte',
  }));
  for (const throttle of throttles) network.throttles.add(throttle);
  await context.lifetime.last();
  for (const throttle of throttles) {
    network.throttles.delete(throttle);
    throttle.lift();
  }
  return effect();
};

export const reconnect: Action<'reconnect'> = async ({ node }, context) => {
  const touched = await context.endEarlier(
    (fault) =>
      (fault.kind === 'partition' || fault.kind === 'bandwidth') &&
      (node === undefined || nodesOf(fault).includes(node)),
  );
  return { touched, unit: 'fault' };
};
