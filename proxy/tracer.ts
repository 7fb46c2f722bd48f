import type { TraceRecord } from '../model/trace.ts';

/** Puts records out in time order. A message's record is not complete until its fate is known, so later ones wait for it. */
export class Tracer {
  readonly #origin = performance.now();
  readonly #queue: TraceRecord[] = [];
  readonly #unsettled = new Set<TraceRecord>();

  /** Milliseconds on the trace's clock. */
  now(): number {
    return Math.round((performance.now() - this.#origin) * 1000) / 1000;
  }

  /** How many records are not yet taken. */
  get backlog(): number {
    return this.#queue.length;
  }

  add(record: TraceRecord): void {
    this.#queue.push(record);
    if (record.kind === 'message') this.#unsettled.add(record);
  }

  settle(record: TraceRecord): void {
    this.#unsettled.delete(record);
  }

  /** Removes and returns the records that are complete. */
  takeSettled(): TraceRecord[] {
    const [oldest] = this.#unsettled;
    return this.#queue.splice(0, oldest ? this.#queue.indexOf(oldest) : Infinity);
  }

  takeAll(): TraceRecord[] {
    this.#unsettled.clear();
    return this.takeSettled();
  }
}
