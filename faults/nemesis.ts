/** A nemesis carries out system faults, wherever they act: in the proxy, through the runtime, or in a plug-in. */
import type { FaultEffect } from '../model/records/fault-record.ts';
import type { Fault } from '../model/sequence/sequence.ts';

export interface Nemesis<Made extends Fault = Fault, Context = unknown> {
  readonly kinds: readonly string[];
  /**
   * Resolves once the fault has taken hold, or to nothing if this nemesis cannot make it. The next one for that kind is
   * then tried. The fault's nodes are members, not roles.
   */
  start(fault: Made, context: Context): Promise<Started | undefined>;
}

/** A fault that is already over gives what it touched. One that lasts gives the way to stop it. */
export type Started = FaultEffect | LastingFault;

export interface LastingFault {
  /** Undoes the fault, and gives what it touched. It is called once: after `for`, by a later step, or by healing. */
  readonly stop: () => Promise<FaultEffect>;
  /** What it has touched so far, if that can be told. */
  readonly gauge?: () => FaultEffect;
  /** Set if TCP may back off because of it, and so keep silent for a while after its end. */
  readonly dropsPackets?: boolean;
}

export function isLasting(started: Started): started is LastingFault {
  return 'stop' in started;
}

/** Stops a fault unless it is over, and gives what it touched. */
export async function finish(started: Started | undefined): Promise<FaultEffect> {
  if (!started) return { touched: 0 };
  return isLasting(started) ? started.stop() : started;
}

/** Has the first nemesis that can make the fault do so. */
export async function startWithFirst<Context>(
  nemeses: readonly Nemesis<Fault, Context>[],
  fault: Fault,
  context: Context,
): Promise<Started | undefined> {
  for (const nemesis of nemeses.filter(({ kinds }) => kinds.includes(fault.kind))) {
    const started = await nemesis.start(fault, context);
    if (started) return started;
  }
  return undefined;
}
