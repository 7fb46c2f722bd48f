import type { Observations } from '../model/observations.ts';
import { isStronger } from '../model/sequence.ts';
import type { FaultModel } from '../model/sequence.ts';
import type { TraceRecord } from '../model/trace.ts';
import { RaftRules } from './raft/index.ts';

/** Reads a trace, live or saved, one record at a time, and keeps only what the oracles need. */
export class TraceDigest {
  readonly #rules = new RaftRules();
  #model: FaultModel = 'network';
  #hadFaults = false;

  add(record: TraceRecord): void {
    this.#rules.add(record);
    if (record.kind === 'state') return;
    this.#hadFaults ||= record.kind === 'fault' || record.faults !== undefined;
    if (record.kind !== 'message') return;
    for (const { model } of record.faults ?? []) if (isStronger(model, this.#model)) this.#model = model;
  }

  observations(): Pick<Observations, 'brokenRules' | 'model' | 'hadFaults'> {
    return { brokenRules: this.#rules.violations, model: this.#model, hadFaults: this.#hadFaults };
  }
}
