import type { NodeReference } from './node-reference.ts';
import { ENDINGS, SYSTEM_FAULTS } from './system-faults.ts';
import type { SystemFault } from './system-faults.ts';

export const TRIGGER_POINTS = [
  'before-leader-send',
  'after-leader-send',
  'before-follower-receive',
  'after-follower-receive',
  'before-follower-send',
  'after-follower-send',
  'before-leader-receive',
  'after-leader-receive',
] as const;

export type TriggerPoint = (typeof TRIGGER_POINTS)[number];

/** From weakest to strongest: what the world must be able to do for a fault to happen. */
export const FAULT_MODELS = ['network', 'protocol', 'forged'] as const;

export type FaultModel = (typeof FAULT_MODELS)[number];

export function isStronger(model: FaultModel, than: FaultModel): boolean {
  return FAULT_MODELS.indexOf(model) > FAULT_MODELS.indexOf(than);
}

export interface MessageTrigger {
  readonly kind: 'message';
  readonly at: TriggerPoint;
  /** A class or a native type; any message if absent. */
  readonly message?: string;
  readonly from?: NodeReference;
  readonly to?: NodeReference;
}

export type Trigger =
  | MessageTrigger
  | { readonly kind: 'after'; readonly ms: number }
  | { readonly kind: 'event'; readonly event: string };

/** Drops that any connection allows: close it, or let nothing more through in that direction. */
export const DROP_METHODS = ['reset', 'stall'] as const;

export type DropMethod = (typeof DROP_METHODS)[number];

export type MessageFault =
  | { readonly kind: 'delay'; readonly ms: number }
  /** In the way that the codec chooses, unless `by` says how. */
  | { readonly kind: 'drop'; readonly by?: DropMethod }
  /** `amount` is a decimal string, which keeps a sequence plain JSON. */
  | { readonly kind: 'term'; readonly change: 'add' | 'set'; readonly amount: string };

export type Fault = MessageFault | SystemFault;

export type FaultKind = Fault['kind'];

export const MESSAGE_FAULTS: readonly FaultKind[] = ['delay', 'drop', 'term'];

export const FAULT_KINDS: readonly FaultKind[] = [
  ...MESSAGE_FAULTS,
  ...SYSTEM_FAULTS.filter((kind) => !ENDINGS.includes(kind)),
];

export interface Step {
  readonly when: Trigger;
  readonly times: number;
  readonly inject: readonly Fault[];
}

export type Sequence = readonly Step[];

export function isSystemFault(fault: Fault): fault is SystemFault {
  return !MESSAGE_FAULTS.includes(fault.kind);
}

/** Why a fault cannot be injected at a trigger, if it cannot. */
export function misfit(kind: FaultKind, when: Trigger): string | undefined {
  if (!MESSAGE_FAULTS.includes(kind)) return undefined;
  if (when.kind !== 'message') return `${kind} needs a message to act on: give the step an "at"`;
  if (kind !== 'delay' && when.at.startsWith('after-') && when.at.endsWith('-receive')) {
    return `${kind} cannot act at ${when.at}, where the message is already delivered`;
  }
  return undefined;
}

/** What a protocol's transport makes of the faults whose model depends on it. */
export interface Transport {
  readonly dropModel: FaultModel;
  /** Whether later messages may pass one that waits before it is received. */
  readonly allowsOvertaking: boolean;
}

export function isOvertaken(at: TriggerPoint, transport: Transport): boolean {
  return transport.allowsOvertaking && at.startsWith('before-') && at.endsWith('-receive');
}

export function modelOf(
  { kind, by }: { kind: FaultKind; by?: DropMethod },
  when: Trigger,
  transport: Transport,
): FaultModel {
  if (kind === 'term') return 'forged';
  if (kind === 'drop') return by ? 'network' : transport.dropModel;
  if (kind === 'delay' && when.kind === 'message' && isOvertaken(when.at, transport)) return 'protocol';
  return 'network';
}
