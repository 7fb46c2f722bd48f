import type { Proof } from '../../model/fault-record.ts';
import type { SystemFault, SystemFaultOf } from '../../model/system-faults.ts';
import type { Action, Scene } from './action.ts';
import { bandwidth, networkDelay, networkLoss, partition, reconnect } from './links.ts';
import { gracefulRestart, kill, pause, restart, resume, start } from './nodes.ts';

const ACTIONS: { readonly [Kind in SystemFault['kind']]: Action<Kind> } = {
  restart,
  'graceful-restart': gracefulRestart,
  kill,
  start,
  pause,
  resume,
  'network-loss': networkLoss,
  'network-delay': networkDelay,
  partition,
  bandwidth,
  reconnect,
};

export function act<Kind extends SystemFault['kind']>(
  fault: SystemFaultOf<Kind> & { readonly kind: Kind },
  scene: Scene,
): Promise<Proof> {
  const action: Action<Kind> = ACTIONS[fault.kind];
  return action(fault, scene);
}
