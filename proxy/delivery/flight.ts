import type { Frame, Rewrite } from '../../codecs/codec.ts';
import type { Message } from '../../model/message.ts';
import type { DropMethod, Transport } from '../../model/sequence/sequence.ts';
import type { AppliedFault, MessageRecord } from '../../model/records/trace.ts';
import type { Wait } from './lane.ts';

/** One message on its way through the proxy, with what the faults so far have decided for it. */
export interface Flight {
  readonly from: string;
  readonly to: string;
  readonly message: Message;
  readonly frame: Frame;
  readonly transport: Transport;
  readonly record: MessageRecord;
  rewrite?: Rewrite;
  /** Set once it is dropped, which happens when its turn to be delivered comes. */
  drop?: DropMethod | 'by-codec';
  /** Waits that begin when it arrives, during which later messages of its connection pass it. */
  overtakableWaits?: (() => Wait)[];
  duplicates?: Duplicate[];
}

export interface Duplicate {
  /** Begins when the original is delivered. */
  readonly wait: () => Wait;
  readonly onDelivered: () => void;
}

/** Puts a fault into the message's record, and returns it for what is known only later. */
export function noteFault({ record }: Flight, fault: AppliedFault): AppliedFault {
  (record.faults ??= []).push(fault);
  return fault;
}
