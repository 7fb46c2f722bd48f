import { status, type ClientDuplexStream, type StatusObject } from '@grpc/grpc-js';
import { watchesOf, type Bookmark, type Change, type Stream } from '../../workloads/watch/operations.ts';
import type { WatchResponse } from './api.ts';

/** The `watchId` of a progress notification that is for all the watches of a stream. */
const EVERY_WATCH = '-1';

/** A stream is ended early at these, which keeps the history small. */
const MOST_CHANGES = 5000;
const MOST_WATCHES = 2000;

interface Gathered {
  readonly from: number;
  readonly changes: Change[];
  readonly batches: number[];
  readonly bookmarks: Bookmark[];
  compactedTo?: number;
}

interface OpenWatch {
  readonly gathered: Gathered;
  /** How often progress had been requested before it was opened. */
  readonly earlierRequests: number;
}

/** Opens the watches of one stream, and gathers what they give. */
export class Watcher {
  /** In the order of their opening. */
  readonly #all: Gathered[] = [];
  /** The server confirms watches in the order in which they were opened. */
  readonly #unconfirmed: OpenWatch[] = [];
  readonly #byId = new Map<string, OpenWatch>();
  readonly #timers: NodeJS.Timeout[] = [];
  #progressRequests = 0;
  #progressAnswers = 0;
  #changes = 0;
  #refusal = '';

  constructor(
    private readonly call: ClientDuplexStream<object, WatchResponse>,
    private readonly range: { readonly key: string; readonly rangeEnd: string },
    private readonly stream: Stream,
  ) {}

  /** Goes on until the stream's time is up, or it ends or is cancelled. It rejects only if nothing came. */
  follow(): Promise<Stream> {
    const { call, stream } = this;
    const onResponse = (response: WatchResponse): void => this.#onResponse(response);
    // The `status` event reports the same error.
    call.on('data', onResponse).on('error', () => undefined);
    this.#start();

    return new Promise((resolve, reject) => {
      call.on('status', ({ code, details }: StatusObject) => {
        for (const timer of this.#timers) clearTimeout(timer);
        // Responses that were still buffered must not be added to a result that has been recorded.
        call.off('data', onResponse).resume();
        const failure = code === status.CANCELLED ? this.#refusal : details;
        const [first, ...others] = this.#all;
        if (failure && this.#changes === 0 && !first?.compactedTo) reject(new Error(failure));
        else resolve({ ...stream, ...first, others });
      });
    });
  }

  #start(): void {
    const { call, stream } = this;
    const { forMs, stallMs, progressEveryMs } = stream;
    for (const { from, afterMs } of watchesOf(stream)) {
      if (afterMs) this.#timers.push(setTimeout(() => this.#open(from), afterMs));
      else this.#open(from);
    }
    this.#timers.push(setTimeout(() => call.cancel(), forMs));
    if (progressEveryMs) this.#timers.push(setInterval(() => this.#requestProgress(), progressEveryMs));
    if (stallMs) {
      call.pause();
      this.#timers.push(setTimeout(() => call.resume(), stallMs));
    }
  }

  #open(from: number): void {
    const gathered = { from, changes: [], batches: [], bookmarks: [] };
    this.#all.push(gathered);
    this.#unconfirmed.push({ gathered, earlierRequests: this.#progressRequests });
    this.call.write({ create: { ...this.range, startRevision: from, progressNotify: true } });
  }

  #requestProgress(): void {
    this.#progressRequests++;
    this.call.write({ progress: {} });
  }

  #onResponse(response: WatchResponse): void {
    const { header, watchId, created, cancelReason } = response;
    if (cancelReason) {
      this.#refusal ||= cancelReason;
      return this.call.cancel();
    }
    const confirmed = created && this.#unconfirmed.shift();
    const watch = this.#byId.get(watchId);
    if (confirmed) this.#byId.set(watchId, confirmed);
    else if (watchId === EVERY_WATCH) this.#onProgressOfAll(Number(header.revision));
    else if (watch) this.#onNews(watch.gathered, response);
    if (this.#changes >= MOST_CHANGES || this.#all.length >= MOST_WATCHES) this.call.cancel();
  }

  /** A request may go unanswered, so the nth answer is sure to cover only the watches from before the nth request. */
  #onProgressOfAll(revision: number): void {
    this.#progressAnswers++;
    for (const { gathered, earlierRequests } of this.#byId.values()) {
      if (earlierRequests < this.#progressAnswers) addBookmark(gathered, revision);
    }
  }

  #onNews(gathered: Gathered, { header, watchId, canceled, compactRevision, events }: WatchResponse): void {
    const compactedTo = Number(compactRevision);
    if (compactedTo > 0) {
      gathered.compactedTo = compactedTo;
      this.#byId.delete(watchId);
      // Until it is cancelled, the server takes it for one that lags, and announces no progress.
      this.call.write({ cancel: { watchId } });
      this.#open(compactedTo);
    } else if (canceled) {
      this.#byId.delete(watchId);
    } else if (events.length === 0) {
      addBookmark(gathered, Number(header.revision));
    } else {
      for (const { isDelete, kv } of events) {
        const value = isDelete ? null : Number(kv.value);
        gathered.changes.push({ revision: Number(kv.modRevision), key: kv.key, value });
      }
      gathered.batches.push(events.length);
      this.#changes += events.length;
    }
  }
}

/** One that goes no further than the last change or bookmark says nothing new. */
function addBookmark({ from, changes, bookmarks }: Gathered, revision: number): void {
  const known = Math.max(from - 1, changes.at(-1)?.revision ?? 0, bookmarks.at(-1)?.revision ?? 0);
  if (revision > known) bookmarks.push({ revision, after: changes.length });
}
