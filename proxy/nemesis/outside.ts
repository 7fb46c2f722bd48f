/** The faults that are made from outside the cluster's network: all loads, and whatever ChaosBlade takes on. */
import type { MakerName, NetworkFault, OutsideFault } from '../../faults/makers.ts';
import type { FaultEffect } from '../../model/records/fault-record.ts';
import { unitOf } from '../../faults/loads.ts';
import type { DiskStall, Load } from '../../faults/loads.ts';
import type { FaultContext } from './action.ts';

export interface Started {
  readonly id: number;
  readonly by: MakerName;
}

export interface OutsideMaker {
  readonly kinds: readonly OutsideFault['kind'][];
  /** Resolves once the fault has taken hold, or to nothing if it could not be made. */
  start(fault: OutsideFault): Promise<Started | undefined>;
  /** Gives what the fault consumed, or how many packets it touched. */
  end(id: number): Promise<number>;
}

export async function load(
  fault: Load | DiskStall,
  { control: { outside }, lifetime }: FaultContext,
): Promise<FaultEffect> {
  const started = await outside?.start(fault);
  if (!outside || !started) return { touched: 0, unit: unitOf(fault) };
  await lifetime.last();
  return { touched: await outside.end(started.id), unit: unitOf(fault), by: started.by };
}

/** Leaves a network fault to ChaosBlade where that can make it, and otherwise to `builtin`. */
export function outsideOr<Fault extends NetworkFault>(
  builtin: (fault: Fault, context: FaultContext) => Promise<FaultEffect>,
): typeof builtin {
  return async (fault, context) => {
    const { outside } = context.control;
    const started = outside?.kinds.includes(fault.kind) && (await outside.start(fault));
    if (!outside || !started) return { ...(await builtin(fault, context)), by: 'builtin' };
    const endOutage = context.network.beginOutage();
    await context.lifetime.last();
    const touched = await outside.end(started.id);
    endOutage(touched);
    return { touched, unit: 'packet', by: started.by };
  };
}
