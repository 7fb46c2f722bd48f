import { hash } from 'node:crypto';
import type { FaultRecord } from './fault-record.ts';
import type { Fields, Message, MessageClass } from './message.ts';
import type { RaftFacts } from './raft-facts.ts';
import type { DropMethod, FaultModel, MessageFault, TriggerPoint } from './sequence.ts';

export interface AppliedFault {
  readonly step: number;
  readonly fault: MessageFault['kind'];
  readonly at: TriggerPoint;
  readonly model: FaultModel;
  readonly delayMs?: number;
  readonly by?: DropMethod;
  /** The term that the receiver was given. */
  readonly term?: string;
}

/** A message as it was sent, and what became of it. */
export interface MessageRecord {
  readonly kind: 'message';
  readonly ms: number;
  readonly from: string;
  readonly to: string;
  readonly message: MessageClass;
  readonly type: string;
  readonly term?: string;
  readonly entries: number;
  readonly fields: Fields;
  readonly id: number;
  readonly connection: number;
  readonly group: string;
  readonly raft?: RaftFacts;
  readonly log?: readonly { index: string; term: string; digest: string; data?: string }[];
  faults?: AppliedFault[];
  /** Absent if the message never reached its receiver. */
  deliveredMs?: number;
}

export interface StateChange {
  readonly node: string;
  readonly point: string;
  readonly source: 'wire' | 'log' | 'process' | 'client';
  readonly term?: string;
  readonly group?: string;
}

export interface StateRecord extends StateChange {
  readonly kind: 'state';
  readonly ms: number;
}

export type TraceRecord = MessageRecord | StateRecord | FaultRecord;

export type Sighting = Pick<MessageRecord, 'ms' | 'from' | 'to' | 'id' | 'connection'>;

const DIGEST_HEX_DIGITS = 16;

export function recordMessage(message: Message, sighting: Sighting, withPayloads: boolean): MessageRecord {
  const log = message.entries.map(({ index, term, data }) => ({
    index: String(index),
    term: String(term),
    digest: hash('sha256', data).slice(0, DIGEST_HEX_DIGITS),
    data: withPayloads ? Buffer.from(data).toString('base64') : undefined,
  }));
  return {
    kind: 'message',
    ms: sighting.ms,
    from: sighting.from,
    to: sighting.to,
    message: message.class,
    type: message.type,
    term: message.term?.toString(),
    entries: log.length,
    fields: message.fields,
    id: sighting.id,
    connection: sighting.connection,
    group: message.group,
    raft: message.raft,
    log: log.length > 0 ? log : undefined,
  };
}
