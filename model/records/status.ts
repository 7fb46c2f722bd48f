/** A running cluster as its messages show it, and the things that one can wait for in it. */
import { z } from 'zod';
import type { InjectionStatus } from '../sequence/injection.ts';
import { matchShape } from '../sequence/match.ts';
import type { Match } from '../sequence/match.ts';
import { mapping, oneOf, reject, text } from '../parsing/schemas.ts';
import type { Vocabulary } from '../sequence/sequence-schema.ts';
import type { EventTrigger, MessageTrigger } from '../sequence/sequence.ts';
import type { MessageRecord, StateRecord } from './trace.ts';
import { checkSequence } from '../sequence/well-formed.ts';

export interface MemberStatus {
  readonly node: string;
  /** As its own messages last showed it. Absent, like `term`, until one has. */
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
export type Sought = (Match & { readonly kind: 'message' }) | EventTrigger;

export type Sighted = MessageRecord | StateRecord;

const SOUGHT_FORMS =
  'expected "event" (with "node" if wanted), or any of "message", "from", "to" and "where"';

export function soughtSchema(vocabulary: Vocabulary): z.ZodType<Sought> {
  const keys = {
    ...matchShape(vocabulary),
    event: oneOf('event', vocabulary.events).optional(),
    node: text.optional(),
  };
  return mapping(keys).transform(({ event, node, ...match }, context): Sought => {
    const namesMessage = Object.values(match).some(Boolean);
    if (event === undefined ? !namesMessage || node !== undefined : namesMessage) {
      return reject(context, SOUGHT_FORMS);
    }
    // As a step's trigger, so that its nodes are checked and spelled in the same way.
    const when: MessageTrigger | EventTrigger =
      event === undefined
        ? { kind: 'message', at: 'before-leader-send', ...match }
        : { kind: 'event', event, node };
    const [step] = checkSequence([{ when, times: 1, inject: [] }], vocabulary.nodes, (problem) =>
      reject(context, problem),
    );
    return step?.when as typeof when;
  });
}
