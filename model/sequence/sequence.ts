import type { Match } from './match.ts';
import { MESSAGE_CLASSES } from '../message.ts';
import type { Carriers, MessageClass } from '../message.ts';
import type { NodeReference } from './node-reference.ts';
import type { RequestTrigger } from './request.ts';
import { ENDINGS, SYSTEM_FAULTS } from '../../faults/system.ts';
import type { SystemFault } from '../../faults/system.ts';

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

export interface MessageTrigger extends Match {
  readonly kind: 'message';
  readonly at: TriggerPoint;
}

export interface EventTrigger {
  readonly kind: 'event';
  readonly event: string;
  /** The node whose state must change; any if absent. */
  readonly node?: NodeReference;
  /** Keeps the node whose state changed. */
  readonly as?: string;
}

export type Trigger =
  MessageTrigger | { readonly kind: 'after'; readonly ms: number } | EventTrigger | RequestTrigger;

/** Drops that any connection allows: close it, or let nothing more through in that direction. */
export const DROP_METHODS = ['reset', 'stall'] as const;

export type DropMethod = (typeof DROP_METHODS)[number];

export interface NumberRewrite {
  readonly kind: 'term' | 'index' | 'commit';
  readonly change: 'add' | 'set';
  /** A decimal string, which keeps a sequence plain JSON. */
  readonly amount: string;
}

/** Acts on the message that fired its step. */
export type MessageFault =
  | { readonly kind: 'delay'; readonly ms: number }
  /** In the way that the codec chooses, unless `by` says how. */
  | { readonly kind: 'drop'; readonly by?: DropMethod }
  /** Delivers it again, `ms` after the first time. */
  | { readonly kind: 'duplicate'; readonly ms: number }
  /** Lets `behind` later messages of its connection go first, or as many as come in `forMs`. */
  | { readonly kind: 'reorder'; readonly behind: number; readonly forMs: number }
  | NumberRewrite
  | { readonly kind: 'reject'; readonly value: boolean };

export interface HoldFault {
  readonly kind: 'hold';
  readonly name?: string;
  /** If absent, messages like the one that fired the step. */
  readonly match?: Match;
  /** Whether other messages pass the held ones on their connection. */
  readonly overtake?: boolean;
}

/** With neither `count` nor `through` it lets everything go, and ends the hold. */
export interface Release {
  readonly kind: 'release';
  /** The name of a hold; all of them if absent. */
  readonly hold?: string;
  readonly count?: number;
  /** A class or a native type. */
  readonly through?: string;
}

/** Of the connection whose message fired the step, or else of all that `node` has, or has with `peer`. */
export interface Reset {
  readonly kind: 'reset';
  readonly node?: NodeReference;
  readonly peer?: NodeReference;
}

export const CLIENT_OPERATIONS = ['read', 'write', 'cas'] as const;

export interface ClientOperation {
  readonly kind: (typeof CLIENT_OPERATIONS)[number];
  readonly node: NodeReference;
  readonly key: string;
  /** Whether the next step is armed only once it has ended. */
  readonly wait?: boolean;
}

/** Whatever a step can inject. */
export type Fault = MessageFault | HoldFault | Release | Reset | ClientOperation | SystemFault;

export type FaultKind = Fault['kind'];

const OTHER_REWRITES = ['index', 'commit', 'reject'] as const;

export const REWRITES: readonly FaultKind[] = ['term', ...OTHER_REWRITES];

export const MESSAGE_FAULTS: readonly FaultKind[] = [
  'delay',
  'drop',
  'term',
  'duplicate',
  'reorder',
  ...OTHER_REWRITES,
];

/** All that the fuzzer can be asked to draw. A release comes with its hold. */
export const FAULT_KINDS: readonly FaultKind[] = [
  ...MESSAGE_FAULTS,
  'hold',
  'reset',
  ...SYSTEM_FAULTS.filter((kind) => !ENDINGS.includes(kind)),
  ...CLIENT_OPERATIONS,
];

/** The workload already makes client operations, these two loads bear on the whole machine, and a stall needs strace. */
const ONLY_WHEN_ASKED: readonly FaultKind[] = [
  ...OTHER_REWRITES,
  ...CLIENT_OPERATIONS,
  'memory-load',
  'disk-load',
  'disk-stall',
];

/** What it draws unless asked. */
export const USUAL_FAULTS = FAULT_KINDS.filter((kind) => !ONLY_WHEN_ASKED.includes(kind));

export interface Step {
  readonly when: Trigger;
  readonly times: number;
  readonly inject: readonly Fault[];
  /** The round can pass although this step never fires, or its faults touch nothing. */
  readonly optional?: boolean;
  /** The sequence goes on, or ends, only this long after the step's last firing. */
  readonly lingerMs?: number;
}

export type Sequence = readonly Step[];

function isAmong<Name extends string>(names: readonly Name[], name: string | undefined): name is Name {
  return names.includes(name as Name);
}

export function isSystemFault(fault: Fault): fault is SystemFault {
  return isAmong(SYSTEM_FAULTS, fault.kind);
}

export function isMessageFault(fault: Fault): fault is MessageFault {
  return MESSAGE_FAULTS.includes(fault.kind);
}

export function isClientOperation(fault: Pick<Fault, 'kind'>): fault is ClientOperation {
  return isAmong(CLIENT_OPERATIONS, fault.kind);
}

export function endsHold({ count, through }: Release): boolean {
  return count === undefined && through === undefined;
}

export function isDeliveredAt(at: TriggerPoint): boolean {
  return at.startsWith('after-') && at.endsWith('-receive');
}

/** Why a fault cannot be injected at a trigger, if it cannot. */
export function misfit(kind: FaultKind, when: Trigger): string | undefined {
  if (!MESSAGE_FAULTS.includes(kind)) return undefined;
  if (when.kind === 'request') {
    return kind === 'delay' || kind === 'drop'
      ? undefined
      : `${kind} cannot act at ${when.at}; delay and drop can`;
  }
  if (when.kind !== 'message') return `${kind} needs a message to act on: give the step an "at"`;
  if (kind !== 'delay' && isDeliveredAt(when.at)) {
    return `${kind} cannot act at ${when.at}, where the message is already delivered`;
  }
  return undefined;
}

/** Which faults a protocol's transport allows, and what it makes of those whose model depends on it. */
export interface Transport {
  readonly dropModel: FaultModel;
  /** Whether later messages may pass one that waits before it is received. */
  readonly allowsOvertaking: boolean;
  /** Whether it has frames that are `isRepeatable`. */
  readonly allowsDuplicates?: boolean;
  /** Absent where only terms can be rewritten. */
  readonly carriers?: Carriers;
}

/** Why a transport cannot make a fault at a trigger, if that is known before any message is seen. */
export function obstacle(
  { kind, overtake }: { kind: FaultKind; overtake?: boolean },
  when: Trigger,
  { allowsOvertaking, allowsDuplicates, carriers }: Transport,
): string | undefined {
  const because = 'the receiver would misread all that follows on the connection';
  if (kind === 'duplicate' && !allowsDuplicates) return `this protocol allows no duplicate: ${because}`;
  if ((kind === 'reorder' || overtake) && !allowsOvertaking) {
    return `this protocol lets no message overtake another: ${because}. A delay or a plain hold keeps the order`;
  }
  if (!isAmong(OTHER_REWRITES, kind)) return undefined;
  if (!carriers) return `this protocol's codec cannot rewrite ${kind}`;
  const message = classAt(when);
  if (message === undefined || carriers[kind].includes(message)) return undefined;
  return `in this protocol ${message} has no ${kind} to rewrite; these have: ${carriers[kind].join(', ')}`;
}

function classAt(when: Trigger): MessageClass | undefined {
  return when.kind === 'message' && isAmong(MESSAGE_CLASSES, when.message) ? when.message : undefined;
}

export function isOvertaken(at: TriggerPoint, transport: Transport): boolean {
  return transport.allowsOvertaking && at.startsWith('before-') && at.endsWith('-receive');
}

/** Raft does not deduplicate what is forwarded for a client, and promises nothing about messages that are not its own. */
export function isDeduplicated(message: MessageClass): boolean {
  return message !== 'proposal' && message !== 'other';
}

/** Where that depends on a message whose class the trigger does not name, it is the strongest that may be needed. */
export function modelOf(
  { kind, by, overtake }: { kind: FaultKind; by?: DropMethod; overtake?: boolean },
  when: Trigger,
  transport: Transport,
): FaultModel {
  if (REWRITES.includes(kind)) return 'forged';
  if (kind === 'duplicate') {
    const isNamed = when.kind === 'message' && when.message !== undefined;
    return isNamed && !isDeduplicated(classAt(when) ?? 'other') ? 'forged' : 'protocol';
  }
  if (kind === 'drop') return by || when.kind === 'request' ? 'network' : transport.dropModel;
  if (kind === 'reorder' || overtake) return 'protocol';
  if (kind === 'delay' && when.kind === 'message' && isOvertaken(when.at, transport)) return 'protocol';
  return 'network';
}
