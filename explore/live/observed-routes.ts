import { createReadStream, statSync } from 'node:fs';
import { ReceivedRoutes } from '../../codecs/bgp/received-routes.ts';
import type { Route } from '../../model/bgp.ts';
import type { TraceRecord } from '../../model/records/trace.ts';

/** Follows the trace of a running `up`, for the routes that one router was sent. */
export class ObservedRoutes {
  readonly #received: ReceivedRoutes;
  #offset = 0;
  #unfinishedLine = '';

  constructor(
    readonly trace: string,
    router: string,
  ) {
    this.#received = new ReceivedRoutes(router);
  }

  /** Reads what the trace has gained, and returns the routes of the peer with this router id, the latest last. */
  async from(routerId: number | undefined): Promise<Route[]> {
    const [start, end] = [this.#offset, statSync(this.trace).size - 1];
    this.#offset = end + 1;
    // All that we read is ASCII, so a character that a read cuts in two does no harm.
    const chunks = start > end ? [] : createReadStream(this.trace, { start, end, encoding: 'utf8' });
    for await (const chunk of chunks) {
      const lines = (this.#unfinishedLine + String(chunk)).split('\n');
      this.#unfinishedLine = lines.pop() ?? '';
      for (const record of lines.map((line) => JSON.parse(line) as TraceRecord)) {
        if (record.kind === 'message') this.#received.add(record);
      }
    }
    return this.#received.peers().find((peer) => peer.routerId === routerId)?.routes ?? [];
  }
}
