/** Folds the messages that only say again what is known, so that an idle cluster takes few lines. */
import type { MessageRecord, TraceRecord } from '../../model/records/trace.ts';

/** Among other messages, a count for each gap between them would take as many lines as it saves. */
const SHORTEST_FOLD_MS = 1000;
/** So that `--follow` still prints something for an idle cluster. */
const LONGEST_FOLD_MS = 10_000;

const IDLE_CLASSES = ['heartbeat', 'heartbeat-reply', 'empty-append', 'empty-append-reply'];

/** Fields that are worth showing even when false, since that means a refusal. */
export const ACCEPTANCE_FIELDS = ['success', 'granted'];

function isRefusal({ fields }: MessageRecord): boolean {
  return fields.reject === true || ACCEPTANCE_FIELDS.some((name) => name in fields && !fields[name]);
}

export interface Fold {
  readonly kind: 'fold';
  readonly sinceMs: number;
  ms: number;
  messages: number;
  undelivered: number;
}

export type Folded = TraceRecord | Fold;

export async function* foldHeartbeats(records: AsyncIterable<TraceRecord>): AsyncGenerator<Folded> {
  const repeats = new Repeats();
  let fold: Fold | undefined;
  for await (const record of records) {
    const isFolded = record.kind === 'message' && repeats.has(record);
    if (fold) fold.ms = record.ms;
    const limitMs = isFolded ? LONGEST_FOLD_MS : SHORTEST_FOLD_MS;
    if (fold && (record.kind === 'fault' || fold.ms - fold.sinceMs >= limitMs)) {
      yield fold;
      fold = undefined;
    }
    if (isFolded) {
      fold ??= { kind: 'fold', sinceMs: record.ms, ms: record.ms, messages: 0, undelivered: 0 };
      fold.messages++;
      if (record.deliveredMs === undefined) fold.undelivered++;
    } else yield record;
  }
  if (fold) yield fold;
}

class Repeats {
  readonly #lastSaid = new Map<string, string>();
  /** Where followers send their status in the same type as a leader its heartbeat, theirs has the class `other`. */
  readonly #heartbeatTypes = new Set<string>();

  /** Whether an idle message says the same as the last of its class on its route, and nothing happened to it. */
  has(record: MessageRecord): boolean {
    const { from, to, group, message, term, raft, faults } = record;
    if (!this.#isIdle(record)) return false;
    const route = `${from} ${to} ${group} ${message} ${record.type}`;
    const position = message === 'empty-append' ? `${raft?.base?.index} ${raft?.commit}` : '';
    const said = `${term} ${position}`;
    const isRepeat = this.#lastSaid.get(route) === said;
    this.#lastSaid.set(route, said);
    return isRepeat && !faults?.length && !isRefusal(record);
  }

  /** A message with no class and no fields, such as a router's keep-alive, can say nothing but that its sender lives. */
  #isIdle({ message, type, fields }: MessageRecord): boolean {
    if (message.startsWith('heartbeat')) this.#heartbeatTypes.add(type);
    if (message !== 'other') return IDLE_CLASSES.includes(message);
    return this.#heartbeatTypes.has(type) || Object.keys(fields).length === 0;
  }
}
