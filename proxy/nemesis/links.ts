/** The faults on what passes between nodes. */
import type { Proof } from '../../model/records/fault-record.ts';
import { nodesOf } from '../../faults/system.ts';
import { Cut } from '../delivery/cut.ts';
import { Throttle } from '../delivery/throttle.ts';
import type { Action, Scene, StopDropping } from './action.ts';

/** Lets packets be dropped until the fault is over, and gives their number. */
async function dropWhileItLasts(stop: StopDropping, scene: Scene): Promise<number> {
  const endOutage = scene.network.beginOutage();
  await scene.spell.last();
  const packets = await stop();
  endOutage(packets);
  return packets;
}

export const networkLoss: Action<'network-loss'> = async ({ node, percent }, scene) => {
  const touched = await dropWhileItLasts(await scene.control.losePackets(node, percent), scene);
  return { touched, unit: 'packet' };
};

export const networkDelay: Action<'network-delay'> = async ({ node, ms }, scene) => {
  const delay = { node, ms, frames: 0 };
  const proof = (scene.spell.gauge = (): Proof => ({ touched: delay.frames, unit: 'frame' }));
  scene.network.delays.add(delay);
  await scene.spell.last();
  scene.network.delays.delete(delay);
  return proof();
};

export const partition: Action<'partition'> = async (_, scene) => {
  const { network, control, routes } = scene;
  const cut = new Cut(routes);
  const proof = (scene.spell.gauge = (): Proof => ({ touched: cut.frames, unit: 'frame' }));
  network.cuts.add(cut);
  void scene.spell.over.then(() => {
    network.cuts.delete(cut);
    cut.mend();
  });
  const packets = await dropWhileItLasts(await control.cutBypasses(routes), scene);
  return { ...proof(), connections: cut.connections, packets };
};

export const bandwidth: Action<'bandwidth'> = async ({ node, bytesPerSecond }, scene) => {
  const { network, routes } = scene;
  // As on a network card, what the node sends and what it receives each have the whole rate.
  const throttles = (['from', 'to'] as const).map(
    (end) =>
      new Throttle(
        routes.filter((route) => route[end] === node),
        bytesPerSecond,
      ),
  );
  const proof = (scene.spell.gauge = (): Proof => ({
    touched: throttles.reduce((sum, { delayedBytes }) => sum + delayedBytes, 0),
    unit: 'byte',
  }));
  for (const throttle of throttles) network.throttles.add(throttle);
  await scene.spell.last();
  for (const throttle of throttles) {
    network.throttles.delete(throttle);
    throttle.lift();
  }
  return proof();
};

export const reconnect: Action<'reconnect'> = async ({ node }, scene) => {
  const touched = await scene.endEarlier(
    (fault) =>
      (fault.kind === 'partition' || fault.kind === 'bandwidth') &&
      (node === undefined || nodesOf(fault).includes(node)),
  );
  return { touched, unit: 'fault' };
};
