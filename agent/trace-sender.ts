import type { HistoryEvent } from '../model/records/history.ts';
import { encodeTrace, type TraceRecord } from '../model/records/trace.ts';
import type { Proxy } from '../proxy/proxy.ts';
import { RECORDS_A_PAGE } from '../proxy/observation/tracer.ts';
import { keepHeapTight } from './tight-heap.ts';

const INTERVAL_MS = 50;

const LIMITS = {
  /** Sent, and not yet written by the command. Beyond this, records wait in the tracer, which packs them. */
  unconfirmedBytes: 4 * 1024 * 1024,
  /** About a million records. Beyond this, the cluster waits for a command that does not keep up. */
  packedBytes: 32 * 1024 * 1024,
};

export interface TraceSenderParts {
  readonly proxy: Pick<Proxy, 'tracer' | 'holdBack'>;
  /** Resolves once the command has written both. */
  readonly send: (trace: Buffer, history: readonly HistoryEvent[]) => Promise<void>;
  /** Shown each record as it is sent. */
  readonly onRecord: (record: TraceRecord) => void;
}

/** Sends the trace and the history to the command in batches, away from any message's path, and no faster than it writes. */
export class TraceSender {
  readonly #history: HistoryEvent[] = [];
  readonly #timer = setInterval(() => this.catchUp(), INTERVAL_MS);
  #unconfirmedBytes = 0;

  constructor(
    private readonly parts: TraceSenderParts,
    private readonly limits = LIMITS,
  ) {}

  note(event: HistoryEvent): void {
    this.#history.push({ ...event, ms: this.parts.proxy.tracer.now() });
  }

  /** Hands on the records that are complete, and returns the time on their clock. */
  catchUp(): number {
    const { proxy } = this.parts;
    const isCommandBehind = this.#unconfirmedBytes > this.limits.unconfirmedBytes;
    if (!isCommandBehind) void this.#sendComplete().then((count) => this.#goOnAfter(count));
    proxy.tracer.pack();
    // Records that wait for long leave their garbage where V8 seldom looks.
    keepHeapTight(proxy.tracer.packedBytes > 0);
    proxy.holdBack(isCommandBehind && proxy.tracer.packedBytes > this.limits.packedBytes);
    return proxy.tracer.now();
  }

  /** Sends all that is left, whatever became of its messages. */
  async close(): Promise<void> {
    const { tracer } = this.parts.proxy;
    clearInterval(this.#timer);
    do {
      tracer.completeAll();
      await this.#sendComplete();
    } while (tracer.backlog > 0);
  }

  /** A long backlog comes a page at a time, and would never shrink at one page an interval. */
  #goOnAfter(count: number): void {
    if (count > 0 && this.parts.proxy.tracer.backlog > RECORDS_A_PAGE) this.catchUp();
  }

  /** Resolves with the number of records, once they are written. */
  async #sendComplete(): Promise<number> {
    const records = this.parts.proxy.tracer.takeComplete();
    if (records.length + this.#history.length === 0) return 0;
    records.forEach(this.parts.onRecord);
    const [trace, count] = [encodeTrace(records), records.length];
    this.#unconfirmedBytes += trace.length;
    await this.parts.send(trace, this.#history.splice(0));
    this.#unconfirmedBytes -= trace.length;
    return count;
  }
}
