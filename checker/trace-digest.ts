import type { Observations } from '../model/observations.ts';
import { isStronger } from '../model/sequence.ts';
import type { FaultModel } from '../model/sequence.ts';
import type { StateRecord, TraceRecord } from '../model/trace.ts';

/** Reads a trace, live or saved, one record at a time, and keeps only what the oracles need. */
export class TraceDigest {
  readonly #leaders: StateRecord[] = [];
  #model: FaultModel = 'network';

  add(record: TraceRecord): void {
    if (record.kind === 'state' && record.point === 'leader') this.#leaders.push(record);
    if (record.kind !== 'message') return;
    for (const { model } of record.faults ?? []) if (isStronger(model, this.#model)) this.#model = model;
  }

  observations(): Pick<Observations, 'leaders' | 'model'> {
    return { leaders: this.#leaders, model: this.#model };
  }
}
