import type { MakerName } from '../../faults/makers.ts';
import type { Route } from '../routes.ts';
import type { FaultKind, FaultModel } from '../sequence/sequence.ts';
import type { SystemFault } from '../../faults/system.ts';

/** What shows that a system fault took hold. */
export interface FaultEffect {
  /** How many of `unit` it acted on. */
  readonly touched: number;
  readonly unit:
    'process' | 'packet' | 'frame' | 'byte' | 'fault' | 'message' | 'connection' | 'cpu-ms' | 'sync';
  /** Of a fault that ChaosBlade can make too: who made it. */
  readonly by?: MakerName;
  /** Of a partition: the new connections that it kept from being made. */
  readonly connections?: number;
  /** Of a partition: the packets that it dropped on ports which the proxy does not carry. */
  readonly packets?: number;
  /** Of a graceful restart: how the node ended. */
  readonly exitCode?: number;
  /** Of a hold: what ended it. */
  readonly cause?: 'release' | 'healing' | 'overflow';
}

/** A system fault leaves one record when it starts, and one with its proof when it ends. */
export interface FaultRecord extends Partial<FaultEffect> {
  readonly kind: 'fault';
  readonly ms: number;
  readonly step: number;
  /** The number of the sequence that the step is in, if that was injected into a running `up`. */
  readonly injection?: number;
  readonly fault: SystemFault['kind'] | 'hold' | 'reset';
  readonly phase: 'start' | 'end';
  /** Absent if the fault names no single node. */
  readonly node?: string;
  readonly routes?: readonly Route[];
  readonly model: FaultModel;
  /** At the end of a fault that lasted: when it had fully taken hold, which is when its `for` began. */
  readonly heldMs?: number;
}

/** One fault of one step, on one node if it names one. */
export interface FaultSubject extends Pick<FaultRecord, 'step' | 'injection' | 'node'> {
  readonly fault: FaultKind;
}

export function touchedNothing({ touched, connections, packets }: FaultRecord): boolean {
  return touched === 0 && !connections && !packets;
}
