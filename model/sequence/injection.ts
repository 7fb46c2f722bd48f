/** Sequences that are started while a cluster runs, and what can be asked about them. */
import type { FaultRecord } from '../records/fault-record.ts';
import type { Sequence } from './sequence.ts';

/** The number of the sequence that a round or `up` begins with. The trace leaves it unsaid. */
export const FIRST_INJECTION = 0;

export interface Injection {
  /** The rule as it was typed, or the name of the file. */
  readonly title: string;
  readonly sequence: Sequence;
  /** Whether the last step is followed by the first again, until healing. */
  readonly repeats?: boolean;
  /** Whether a step fires at its trigger point whichever role the node there has. */
  readonly ignoresRoles?: boolean;
}

/** Which step caused a fault. */
export type Cause = Pick<FaultRecord, 'step' | 'injection'>;

/** A fault that lasts. `touched` is its count so far, where one can be read before its end. */
export type FaultInForce = Pick<FaultRecord, 'step' | 'fault' | 'node' | 'routes' | 'touched' | 'unit'>;

export interface StepHits {
  readonly step: number;
  readonly fired: number;
  /** Absent if the sequence repeats. */
  readonly times?: number;
}

/** What a step was to do, and how often it fired. */
export interface StepOutcome extends StepHits, Cause {
  /** The kinds of those that should show in the trace. */
  readonly faults?: readonly string[];
  readonly optional?: boolean;
  /** Those of its episode, if that was to run more than once. */
  readonly passes?: { readonly made: number; readonly asked: number };
  /** When it first fired, on the trace's clock. */
  readonly firedMs?: number;
}

export interface InjectionStatus {
  readonly id: number;
  readonly title: string;
  /** `waiting` while a step has yet to fire, and then `in-force` while a fault of it lasts. A standing rule is always in force. */
  readonly state: 'waiting' | 'in-force' | 'done' | 'healed';
  readonly steps: readonly StepHits[];
  readonly faults: readonly FaultInForce[];
}

export function isOpen({ state }: Pick<InjectionStatus, 'state'>): boolean {
  return state === 'waiting' || state === 'in-force';
}

export function stepName({ step, injection }: Cause): string {
  return `${injection === undefined ? '' : `injection ${injection}, `}step ${step}`;
}
