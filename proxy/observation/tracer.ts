import { constants, deflateRawSync, inflateRawSync } from 'node:zlib';
import type { FaultRecord } from '../../model/records/fault-record.ts';
import type { TraceRecord } from '../../model/records/trace.ts';

/** So many of the latest records stay as they are. A usual wait is over before more have come. */
export const MOST_LOOSE_RECORDS = 1000;

/** Packing or unpacking this many keeps the traffic waiting for a few milliseconds. */
export const RECORDS_A_PAGE = 1000;

/** Puts records out in time order. A message's record is not complete until its fate is known, so later ones wait for it. */
export class Tracer {
  readonly #origin = performance.now();
  /** The older records of a long wait. A page is compressed if all its records were complete. */
  readonly #pages: (TraceRecord[] | Buffer)[] = [];
  readonly #latest: TraceRecord[] = [];
  readonly #incomplete = new Set<TraceRecord>();
  #backlog = 0;
  #packedBytes = 0;
  #faultRecords = 0;

  /** Milliseconds on the trace's clock. */
  now(): number {
    return Math.round((performance.now() - this.#origin) * 1000) / 1000;
  }

  /** How many records are not yet taken. */
  get backlog(): number {
    return this.#backlog;
  }

  get packedBytes(): number {
    return this.#packedBytes;
  }

  /** How often a fault has begun or ended. */
  get faultRecords(): number {
    return this.#faultRecords;
  }

  add(record: TraceRecord): void {
    this.#latest.push(record);
    this.#backlog++;
    if (record.kind === 'message') this.#incomplete.add(record);
  }

  addFault(record: Omit<FaultRecord, 'kind' | 'ms'>): void {
    this.#faultRecords++;
    this.add({ kind: 'fault', ms: this.now(), ...record });
  }

  complete(record: TraceRecord): void {
    this.#incomplete.delete(record);
  }

  completeAll(): void {
    this.#incomplete.clear();
  }

  /** Removes and returns the records that are complete; after `pack`, a page at a time. */
  takeComplete(): TraceRecord[] {
    const oldest = this.#pages[0] ?? this.#latest;
    const records = Buffer.isBuffer(oldest) ? this.#unpack(oldest) : this.#takeFrom(oldest);
    if (Buffer.isBuffer(oldest) || oldest.length === 0) this.#pages.shift();
    this.#backlog -= records.length;
    return records;
  }

  /** Shrinks a long backlog, such as gathers behind a snapshot on its way to a slow receiver. */
  pack(): void {
    while (this.#latest.length >= MOST_LOOSE_RECORDS + RECORDS_A_PAGE) {
      const page = this.#latest.splice(0, RECORDS_A_PAGE);
      this.#pages.push(page.some((record) => this.#incomplete.has(record)) ? page : this.#packed(page));
    }
  }

  #takeFrom(records: TraceRecord[]): TraceRecord[] {
    const [firstIncomplete] = this.#incomplete;
    const end = firstIncomplete ? records.indexOf(firstIncomplete) : -1;
    return records.splice(0, end < 0 ? Infinity : end);
  }

  #packed(records: readonly TraceRecord[]): Buffer {
    const page = deflateRawSync(JSON.stringify(records), { level: constants.Z_BEST_SPEED });
    this.#packedBytes += page.length;
    return page;
  }

  #unpack(page: Buffer): TraceRecord[] {
    this.#packedBytes -= page.length;
    return JSON.parse(inflateRawSync(page).toString()) as TraceRecord[];
  }
}
