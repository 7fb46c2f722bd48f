import type { FaultEffect } from '../../model/records/fault-record.ts';
import type { SystemFault, SystemFaultOf } from '../../faults/system.ts';
import type { Action, FaultContext } from './action.ts';
import { bandwidth, networkDelay, networkLoss, partition, reconnect } from './links.ts';
import { gracefulRestart, kill, pause, restart, resume, start } from './nodes.ts';
import { load, outsideOr } from './outside.ts';

const ACTIONS: { readonly [Kind in SystemFault['kind']]: Action<Kind> } = {
  restart,
  'graceful-restart': gracefulRestart,
  kill,
  start,
  pause,
  resume,
  'network-loss': outsideOr(networkLoss),
  'network-delay': outsideOr(networkDelay),
  partition,
  bandwidth,
  reconnect,
  'cpu-load': load,
  'memory-load': load,
  'disk-load': load,
  'disk-stall': load,
};

export function act<Kind extends SystemFault['kind']>(
  fault: SystemFaultOf<Kind> & { readonly kind: Kind },
  context: FaultContext,
): Promise<FaultEffect> {
  const action: Action<Kind> = ACTIONS[fault.kind];
  return action(fault, context);
}
