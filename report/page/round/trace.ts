/** Reads a trace in one pass, and sorts its records by kind. */

import type { FaultRecord } from '../../../model/records/fault-record.ts';
import type { MessageRecord, RequestRecord, StateRecord, TraceRecord } from '../../../model/records/trace.ts';
import { readTrace } from '../../trace/read.ts';
import { Bands } from './bands.ts';
import { RecordWindow } from './record-window.ts';

/** Of messages, and of each other kind of record. Far beyond this, a browser runs out of memory. */
export const MOST_RECORDS = 200_000;

export class SortedTrace {
  readonly nodes = new Set<string>();
  readonly bands = new Bands();
  readonly messages: RecordWindow<MessageRecord>;
  readonly requests: RecordWindow<RequestRecord>;
  /** Those that did not come from the wire. */
  readonly states: RecordWindow<StateRecord>;
  readonly faults: FaultRecord[] = [];
  readonly warnings: string[] = [];
  lastMs = 0;

  private constructor(aroundMs: number) {
    this.messages = new RecordWindow(MOST_RECORDS, aroundMs);
    this.requests = new RecordWindow(MOST_RECORDS, aroundMs);
    this.states = new RecordWindow(MOST_RECORDS, aroundMs);
  }

  /** Of a trace that is too long, the part up to `aroundMs` is kept. */
  static async read(folder: string, aroundMs: number): Promise<SortedTrace> {
    const trace = new SortedTrace(aroundMs);
    const warn = (warning: string): void => void trace.warnings.push(warning);
    const reading = { follow: false, signal: new AbortController().signal, warn };
    for await (const record of readTrace(folder, reading)) trace.#add(record);
    return trace;
  }

  #add(record: TraceRecord): void {
    this.lastMs = Math.max(this.lastMs, record.ms);
    this.bands.add(record);
    if ('node' in record && record.node !== undefined) this.nodes.add(record.node);
    switch (record.kind) {
      case 'message':
        this.nodes.add(record.from).add(record.to);
        return this.messages.add(record, record.ms);
      case 'request':
      case 'response':
        return this.requests.add(record, record.ms);
      case 'state':
        return record.source === 'wire' ? undefined : this.states.add(record, record.ms);
      case 'fault':
        this.faults.push(record);
    }
  }
}
