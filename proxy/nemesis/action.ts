import type { FaultEffect } from '../../model/records/fault-record.ts';
import type { Route } from '../../model/routes.ts';
import type { NodeOperation, OperationResult } from '../../model/node-operation.ts';
import type { SystemFault, SystemFaultOf } from '../../faults/system.ts';
import type { Network } from '../delivery/network.ts';
import type { Processes } from './processes.ts';
import type { FaultLifetime } from './fault-lifetime.ts';
import type { OutsideMaker } from './outside.ts';

/** Stops dropping packets, and gives the number dropped. */
export type StopDropping = () => Promise<number>;

/** What the proxy needs done to a node from outside the node's connections. */
export interface NodeControl {
  operate(node: string, operation: NodeOperation): Promise<OperationResult>;
  /** Starts losing the peer packets that leave a node. */
  losePackets(node: string, percent: number): Promise<StopDropping>;
  /** Starts dropping all packets on these routes that do not go through the proxy. */
  cutBypasses(routes: readonly Route[]): Promise<StopDropping>;
  readonly outside?: OutsideMaker;
}

/** What one fault has to work with while it runs. */
export interface FaultContext {
  readonly lifetime: FaultLifetime;
  readonly control: NodeControl;
  readonly network: Network;
  /** Those that a link fault selects. */
  readonly routes: readonly Route[];
  processesOf(node: string): Processes;
  /** Ends the earlier faults that match, waits until they are undone, and gives their number. */
  endEarlier(matches: (fault: SystemFault) => boolean): Promise<number>;
}

/** One kind of fault: it acts, awaits `lifetime.last()` if it lasts, undoes itself, and gives its effect. Its nodes are members, not roles. */
export type Action<Kind extends SystemFault['kind']> = (
  fault: SystemFaultOf<Kind>,
  context: FaultContext,
) => Promise<FaultEffect>;
