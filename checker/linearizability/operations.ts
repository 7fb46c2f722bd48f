/** Pairs the lines of a history into operations, key by key. */
import { InputError } from '../../model/errors.ts';
import { MISMATCH } from '../../model/records/history.ts';

const FUNCTIONS = ['read', 'write', 'cas', 'append'] as const;

/** A read that names any other `level` is allowed to be stale. Case and Clojure's colon do not matter. */
const STRONG_LEVEL = /^\s*:?(lineari[sz]able|strong|consistent)\s*$/i;

const KEY_TYPES = ['string', 'number', 'undefined'];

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
  readonly #open = new Map<number | string, Invocation>();

  /** Throws an `InputError` if the line does not fit those before it. */
  add(event: HistoryLine, line: number): void {
    const { process, type, f, key } = event;
    if (isKnown(f) && !KEY_TYPES.includes(typeof key)) throw new InputError('key: expected text or a number');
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
    if (!isKnown(f)) return this.#leaveOut(`with f ${JSON.stringify(f)}`);
    const outcome = outcomeOf(f, ending);
    if (outcome === undefined) return this.#leaveOut('failed with no effect');
    if (f === 'read' && outcome === 'unknown') return this.#leaveOut('read with no answer');
    const level = event.level ?? ending?.level;
    if (f === 'read' && !isStrongLevel(level)) {
      return this.#leaveOut(`read at the level ${JSON.stringify(level)}`);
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

  #leaveOut(reason: string): void {
    this.leftOut.set(reason, (this.leftOut.get(reason) ?? 0) + 1);
  }
}

export function isKnown(f: string): f is Operation['f'] {
  return (FUNCTIONS as readonly string[]).includes(f);
}

export function isStrongLevel(level: unknown): boolean {
  return level === undefined || level === null || (typeof level === 'string' && STRONG_LEVEL.test(level));
}

function outcomeOf(f: string, ending: HistoryLine | undefined): Operation['outcome'] | undefined {
  if (ending?.type === 'ok') return 'ok';
  if (ending?.type !== 'fail') return 'unknown';
  return f === 'cas' && ending.error === MISMATCH ? 'mismatch' : undefined;
}
