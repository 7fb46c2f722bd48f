/** Compares, connection by connection, what a capture saw go into the proxy with what it saw come out. */
import type { MessageRecord } from '../../model/records/trace.ts';

export type Mishap = 'lost' | 'doubled' | 'reordered' | 'cut off' | 'invented';

export interface Difference {
  readonly mishap: Mishap;
  readonly message: MessageRecord;
}

/** The messages of one connection into the proxy. */
interface Inflow {
  readonly waiting: MessageRecord[];
  /** Those that a later one has passed. */
  readonly passed: MessageRecord[];
  /** The latest to have come out. */
  readonly delivered: string[];
}

const MOST_REMEMBERED = 1000;

/** The form of a frame is left out: after a drop, the next is written in full. */
export function contentOf({ type, term, fields, log }: MessageRecord): string {
  return JSON.stringify([type, term, { ...fields, frame: undefined }, log]);
}

/** A POST stands alone, and alike ones go out on several connections at once, so they are counted and not ordered. */
function isPost({ fields }: MessageRecord): boolean {
  return fields.frame === 'pipeline';
}

export class Audit {
  compared = 0;
  readonly #differences: Difference[] = [];
  readonly #inflows = new Map<number, Inflow>();
  /** By the connection out of the proxy. */
  readonly #sources = new Map<number, Inflow>();
  /** Those that have yet to come out, by their content. */
  readonly #posts = new Map<string, MessageRecord[]>();

  onSent(message: MessageRecord): void {
    if (isPost(message)) {
      const content = contentOf(message);
      return void this.#posts.set(content, [...(this.#posts.get(content) ?? []), message]);
    }
    const inflow = this.#inflows.get(message.connection) ?? { waiting: [], passed: [], delivered: [] };
    this.#inflows.set(message.connection, inflow);
    inflow.waiting.push(message);
  }

  onReceived(message: MessageRecord): void {
    this.compared++;
    if (isPost(message)) this.#receivePost(message);
    else this.#receiveInStream(message);
  }

  #receivePost(message: MessageRecord): void {
    const waiting = this.#posts.get(contentOf(message));
    if (!waiting?.pop()) this.#differences.push({ mishap: waiting ? 'doubled' : 'invented', message });
  }

  #receiveInStream(message: MessageRecord): void {
    const content = contentOf(message);
    const isAlike = (other: MessageRecord): boolean => contentOf(other) === content;
    const inflow =
      this.#sources.get(message.connection) ??
      [...this.#inflows.values()].findLast(
        ({ waiting, delivered }) => !delivered.length && waiting.some(isAlike),
      );
    if (!inflow) return void this.#differences.push({ mishap: 'invented', message });
    this.#sources.set(message.connection, inflow);

    const { waiting, passed, delivered } = inflow;
    const [place, late] = [waiting.findIndex(isAlike), passed.findLastIndex(isAlike)];
    if (place === 0) {
      waiting.shift();
    } else if (delivered.at(-1) === content) {
      this.#differences.push({ mishap: 'doubled', message });
    } else if (place > 0) {
      passed.push(...waiting.splice(0, place + 1).slice(0, -1));
    } else if (late >= 0) {
      this.#differences.push({ mishap: 'reordered', message: passed.splice(late, 1)[0] });
    } else {
      this.#differences.push({ mishap: delivered.includes(content) ? 'doubled' : 'invented', message });
    }
    if (delivered.push(content) > 2 * MOST_REMEMBERED) delivered.splice(0, MOST_REMEMBERED);
  }

  /** What is `cut off` had nothing come out behind it. */
  end(): Difference[] {
    const unanswered = [...this.#inflows.values()].flatMap(({ passed, waiting }): Difference[] => [
      ...passed.map((message) => ({ mishap: 'lost' as const, message })),
      ...waiting.map((message) => ({ mishap: 'cut off' as const, message })),
    ]);
    const posts = [...this.#posts.values()]
      .flat()
      .map((message) => ({ mishap: 'cut off' as const, message }));
    return [...this.#differences, ...unanswered, ...posts];
  }
}
