/** A running cluster as its messages show it, and the things that one can wait for in it. */
import type { InjectionStatus } from '../sequence/injection.ts';
import type { Match } from '../sequence/match.ts';
import type { EventTrigger } from '../sequence/sequence.ts';
import type { MessageRecord, StateRecord } from './trace.ts';

export interface MemberStatus {
  readonly node: string;
  /** As its messages, status or output last showed it. Absent, like `term`, until they have. */
  readonly role?: 'leader' | 'candidate' | 'follower';
  readonly term?: string;
  /** The highest commit index that it has announced or been given. */
  readonly commit?: string;
  /** Since its last message. Absent if it has sent none. */
  readonly silentMs?: number;
  /** `exited` is by itself, and lasts until its next message. */
  readonly process: 'running' | 'paused' | 'killed' | 'exited';
}

export interface ClusterStatus {
  /** The time on the trace's clock. */
  readonly ms: number;
  /** The member that leads the newest term, if one does. */
  readonly leader?: string;
  readonly members: readonly MemberStatus[];
  readonly injections: readonly InjectionStatus[];
}

/** A message as it is sent, or a state change. */
export type WaitCondition = (Match & { readonly kind: 'message' }) | EventTrigger;

export type WaitResult = MessageRecord | StateRecord;
