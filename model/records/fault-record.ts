import type { Route } from '../routes.ts';
import type { FaultModel } from '../sequence/sequence.ts';

/** The values of `--system-faults`. Loads, network delay and network loss each have two nemeses. */
export const NEMESIS_CHOICES = ['auto', 'chaosblade', 'builtin'] as const;

export type NemesisChoice = (typeof NEMESIS_CHOICES)[number];

/** What shows that a system fault took hold. */
export interface FaultEffect {
  /** How many of `unit` it acted on. */
  readonly touched: number;
  /** In the singular, such as `process`, `packet` or `byte`. Absent if the fault could not be made. */
  readonly unit?: string;
  /** Of a fault that ChaosBlade can make too: who made it. */
  readonly by?: Exclude<NemesisChoice, 'auto'>;
  /** Of a partition: the new connections that it kept from being made. */
  readonly connections?: number;
  /** Of a partition: the packets that it dropped on ports which the proxy does not carry. */
  readonly packets?: number;
  /** Of a graceful restart: how the node ended. */
  readonly exitCode?: number;
  /** Of a power loss: how much of what the node had written is gone. */
  readonly lostBytes?: number;
  /** What was done, where the settings left a choice: such as the file and the place of a flipped bit. */
  readonly detail?: string;
  /** Of a hold: what ended it. */
  readonly cause?: 'release' | 'healing' | 'overflow';
}

/**
 * The sentences in which the report page tells a fault's start and its end. `{node}` stands for its node, and
 * `{place}` for its routes or "at" its node. A fault with no `start` is left off the page.
 */
export interface FaultStory {
  readonly start?: string;
  readonly end?: string;
}

/** A system fault leaves one record when it starts, and one with its effect when it ends. */
export interface FaultRecord extends Partial<FaultEffect> {
  readonly kind: 'fault';
  readonly ms: number;
  readonly step: number;
  /** The number of the sequence that the step is in, if that was injected into a running `up`. */
  readonly injection?: number;
  readonly fault: string;
  readonly phase: 'start' | 'end';
  /** Absent if the fault names no single node. */
  readonly node?: string;
  readonly routes?: readonly Route[];
  readonly model: FaultModel;
  /** At the end of a fault that lasted: when it had fully taken hold, which is when its `for` began. */
  readonly heldMs?: number;
  /** Of a plug-in's fault, so that the page can be made without the plug-in. */
  readonly story?: FaultStory;
}

/** One fault of one step, on one node if it names one. */
export interface FaultSubject extends Pick<FaultRecord, 'step' | 'injection' | 'node'> {
  readonly fault: string;
  /** Why it touched nothing, if its record says. */
  readonly detail?: string;
}

export function touchedNothing({ touched, connections, packets }: FaultRecord): boolean {
  return touched === 0 && !connections && !packets;
}
