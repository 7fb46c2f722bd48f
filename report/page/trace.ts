/** Reads a trace in one pass, and sorts its records by kind. */
import { join } from 'node:path';
import { z } from 'zod';
import type { FaultRecord } from '../../model/fault-record.ts';
import type { RequestRecord } from '../../model/request.ts';
import type { MessageRecord, StateRecord, TraceRecord } from '../../model/trace.ts';
import { Bands } from './bands.ts';
import { Excerpt } from './excerpt.ts';
import { readRecords } from './saved.ts';

/** Of messages, and of each other kind of record. Far beyond this, a browser runs out of memory. */
export const MOST_RECORDS = 200_000;

/** What the page cannot do without, for each kind. Kinds that a later release adds are passed over. */
const NEEDED_TEXT = new Map([
  ['message', ['from', 'to', 'message', 'type']],
  ['state', ['node', 'point']],
  ['fault', ['fault', 'phase']],
  ['request', ['node', 'method', 'path']],
]);

const recordSchema = z
  .looseObject({ kind: z.string(), ms: z.number(), term: z.string().regex(/^\d+$/).optional() })
  .superRefine((record, context) => {
    const lacking = NEEDED_TEXT.get(record.kind)?.find((name) => typeof record[name] !== 'string');
    if (lacking) context.addIssue({ code: 'custom', path: [lacking], message: 'expected text' });
    if (record.kind === 'message') record.fields ??= {};
  });

export class SortedTrace {
  readonly nodes = new Set<string>();
  readonly bands = new Bands();
  readonly messages: Excerpt<MessageRecord>;
  readonly requests: Excerpt<RequestRecord>;
  /** Those that did not come from the wire. */
  readonly states: Excerpt<StateRecord>;
  readonly faults: FaultRecord[] = [];
  lastMs = 0;

  private constructor(aroundMs: number) {
    this.messages = new Excerpt(MOST_RECORDS, aroundMs);
    this.requests = new Excerpt(MOST_RECORDS, aroundMs);
    this.states = new Excerpt(MOST_RECORDS, aroundMs);
  }

  /** Of a trace that is too long, the part up to `aroundMs` is kept. */
  static async read(folder: string, aroundMs: number): Promise<SortedTrace> {
    const trace = new SortedTrace(aroundMs);
    await readRecords(join(folder, 'trace.jsonl'), recordSchema, (record) =>
      trace.#add(record as unknown as TraceRecord),
    );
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
