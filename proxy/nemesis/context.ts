import type { FaultDescriptor, FaultOf } from '../../faults/descriptor.ts';
import type { Nemesis, Started } from '../../faults/nemesis.ts';
import type { Primitive } from '../../faults/primitives.ts';
import type { Route } from '../../model/routes.ts';
import type { Fault } from '../../model/sequence/sequence.ts';
import type { Network } from '../delivery/network.ts';
import type { FaultLifetime } from './fault-lifetime.ts';
import type { Processes } from './processes.ts';

/** What a nemesis in the agent has to work with, for one fault. */
export interface ProxyContext {
  readonly lifetime: FaultLifetime;
  readonly network: Network;
  /** Empty unless the fault's descriptor selects some. */
  readonly routes: readonly Route[];
  readonly processesOf: (node: string) => Processes;
  readonly askRuntime: (primitive: Primitive) => Promise<Started | undefined>;
  /** From now on the node may exit, as it should if it finds the damage. */
  readonly noteDamage: (node: string) => Promise<void>;
  /** Ends the earlier faults that match, waits until they are undone, and gives their number. */
  readonly endEarlier: (matches: (fault: Fault, routes?: readonly Route[]) => boolean) => Promise<number>;
}

/** The nemesis for one kind of fault. */
export function nemesisFor<Descriptor extends FaultDescriptor>(
  { kind }: Descriptor,
  start: (fault: FaultOf<Descriptor>, context: ProxyContext) => Started | Promise<Started>,
): Nemesis<Fault, ProxyContext> {
  return { kinds: [kind], start: async (fault, context) => start(fault as FaultOf<Descriptor>, context) };
}
