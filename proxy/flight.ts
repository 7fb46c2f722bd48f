import type { Frame, Rewrite } from '../codecs/codec.ts';
import type { DropMethod, Transport } from '../model/sequence.ts';
import type { MessageRecord } from '../model/trace.ts';
import type { Passing } from './cursor.ts';

/** One message on its way through the proxy, with what the faults so far have decided for it. */
export interface Flight extends Passing {
  readonly frame: Frame;
  readonly transport: Transport;
  readonly record: MessageRecord;
  rewrite?: Rewrite;
  /** Set once it is dropped, which happens when its turn to be delivered comes. */
  drop?: DropMethod | 'by-codec';
}
