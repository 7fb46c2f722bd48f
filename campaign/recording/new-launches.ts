import type { TraceRecord } from '../../model/records/trace.ts';

/** The members that a step has started with another image, program or command, and that have yet to speak to a peer. */
export class NewLaunches {
  /** The trace trails, so until the record of the restart's end its messages are the old process's. */
  readonly #waitsFor = new Map<string, 'end' | 'message'>();

  add(node: string): void {
    this.#waitsFor.set(node, 'end');
  }

  has(node: string): boolean {
    return this.#waitsFor.has(node);
  }

  onRecord(record: TraceRecord): void {
    if (record.kind === 'message' && this.#waitsFor.get(record.from) === 'message') {
      this.#waitsFor.delete(record.from);
    } else if (record.kind === 'fault' && record.phase === 'end' && record.node && this.has(record.node)) {
      this.#waitsFor.set(record.node, 'message');
    }
  }
}
