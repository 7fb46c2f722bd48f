/** Pairs the lines of a history into operations, key by key. */
import { InputError } from '../../model/errors.ts';

export const FUNCTIONS = ['read', 'write', 'cas', 'append'] as const;

/** A read that names any other `level` is allowed to be stale. Case and Clojure's colon do not matter. */
const STRONG_LEVEL = /^\s*:?(lineari[sz]able|strong|consistent)\s*$/i;

export type Key = string | number | undefined;

/** A line of anybody's history. Unlike ours, it may hold any JSON value. */
export interface HistoryLine {
  readonly process: number | string;
  readonly type: 'invoke' | 'ok' | 'fail' | 'info';
  readonly f: string;
  readonly key?: Key;
  readonly value?: unknown;
  readonly error?: unknown;
  readonly level?: unknown;
  readonly node?: unknown;
  readonly ms?: unknown;
}

export interface Operation {
  readonly f: (typeof FUNCTIONS)[number];
  readonly outcome: 'ok' | 'mismatch' | 'unknown';
  /** What was read, written or appended, or what a cas would put. */
  readonly value: unknown;
  /** What a cas compared with. */
  readonly expected: unknown;
  /** Line order is real-time order, so line numbers serve as the clock. */
  readonly line: number;
  /** Absent where the outcome is unknown, since the operation may then take effect at any later time. */
  readonly endLine: number | undefined;
  readonly process: number | string;
  readonly node: unknown;
  readonly ms: unknown;
  readonly endMs: unknown;
}

interface Invocation {
  readonly event: HistoryLine;
  readonly line: number;
}

export class Operations {
  readonly byKey = new Map<Key, Operation[]>();
  /** How many operations are not judged, by reason. */
  readonly leftOut = new Map<string, number>();
  /** The reasons for which something that a client did, or may have done, is not judged. */
  readonly skipped = new Set<string>();
  /** The keys that may have been changed by an `f` whose meaning is not known here, with that `f`. */
  readonly foreign = new Map<Key, string>();
  /** Such an `f` that does not say which key it changes. */
  foreignToAll: string | undefined;
  readonly #open = new Map<number | string, Invocation>();

  /** Throws an `InputError` if the line does not fit those before it. */
  add(event: HistoryLine, line: number): void {
    const { process, type, f, key } = event;
    const open = this.#open.get(process);
    if (type === 'invoke') {
      if (open && isKnown(open.event.f)) {
        throw new InputError(
          `process ${process} invokes again, but its operation of line ${open.line} is open`,
        );
      }
      if (open) this.#close(open);
      this.#open.set(process, { event, line });
    } else if (open?.event.f === f && (key === undefined || key === open.event.key || !isKnown(f))) {
      this.#open.delete(process);
      this.#close(open, event, line);
    } else if (!isKnown(f)) {
      // Jepsen's nemesis, for one, writes lines that nothing invoked.
      this.#close({ event, line }, event, line);
    } else {
      const cause = open ? `invoked another f or key on line ${open.line}` : 'has no open operation';
      throw new InputError(`"${type}" ends nothing: process ${process} ${cause}`);
    }
  }

  /** Ends the history. What is still open has an unknown outcome. */
  end(): this {
    for (const open of this.#open.values()) this.#close(open);
    this.#open.clear();
    return this;
  }

  #close({ event, line }: Invocation, ending?: HistoryLine, endLine?: number): void {
    const { f, key, process, node, ms } = event;
    if (!isKnown(f)) {
      const mayHaveHappened = ending?.type !== 'fail';
      if (mayHaveHappened) this.#noteForeign(event);
      return this.#leaveOut(`with f ${JSON.stringify(f)}`, mayHaveHappened && isOfClient(event));
    }
    const outcome = outcomeOf(f, ending);
    if (outcome === undefined) return this.#leaveOut('failed with no effect');
    if (f === 'read' && outcome === 'unknown') return this.#leaveOut('read with no answer');
    const level = event.level ?? ending?.level ?? 'linearizable';
    if (f === 'read' && !(typeof level === 'string' && STRONG_LEVEL.test(level))) {
      return this.#leaveOut(`read at the level ${JSON.stringify(level)}`, true);
    }

    const pair = f === 'cas' ? (event.value as readonly unknown[]) : undefined;
    const operation: Operation = {
      f,
      outcome,
      value: pair ? pair[1] : f === 'read' ? ending?.value : event.value,
      expected: pair?.[0],
      line,
      endLine: outcome === 'unknown' ? undefined : endLine,
      process,
      node,
      ms,
      endMs: outcome === 'unknown' ? undefined : ending?.ms,
    };
    const ofKey = this.byKey.get(key);
    if (ofKey) ofKey.push(operation);
    else this.byKey.set(key, [operation]);
  }

  #noteForeign(event: HistoryLine): void {
    const { f, key, value } = event;
    // Our own transactions list what they write.
    const keys = f === 'txn' ? writtenKeysOf(value) : key === undefined ? undefined : [key];
    for (const each of keys ?? []) this.foreign.set(each, f);
    if (!keys && (f === 'txn' || isOfClient(event))) this.foreignToAll = f;
  }

  #leaveOut(reason: string, isSkipped = false): void {
    if (isSkipped) this.skipped.add(reason);
    this.leftOut.set(reason, (this.leftOut.get(reason) ?? 0) + 1);
  }
}

export function isKnown(f: string): f is Operation['f'] {
  return (FUNCTIONS as readonly string[]).includes(f);
}

/** What no client invoked, such as a line of Jepsen's nemesis, neither reads nor changes a key. */
function isOfClient({ type, process }: HistoryLine): boolean {
  return type === 'invoke' && process !== 'nemesis';
}

function outcomeOf(f: string, ending: HistoryLine | undefined): Operation['outcome'] | undefined {
  if (ending?.type === 'ok') return 'ok';
  if (ending?.type !== 'fail') return 'unknown';
  return f === 'cas' && ending.error === 'mismatch' ? 'mismatch' : undefined;
}

function writtenKeysOf(transaction: unknown): string[] | undefined {
  const { write } = (transaction ?? {}) as { write?: unknown };
  return typeof write === 'object' && write !== null && !Array.isArray(write)
    ? Object.keys(write)
    : undefined;
}
