/** What a trace holds, on one screen. */
import type { Cause } from '../../model/sequence/injection.ts';
import { stepName } from '../../model/sequence/injection.ts';
import { byName } from '../../model/parsing/names.ts';
import type { MessageRecord, TraceRecord } from '../../model/records/trace.ts';
import { count, inColumns, seconds } from '../../model/words.ts';

/** A node that forges or runs away with its term can lead any number of them. */
const MOST_LEADERSHIPS = 1000;
const MOST_LEADERSHIPS_LISTED = 30;

const SENT_BY_LEADERS = ['append', 'empty-append', 'heartbeat', 'snapshot'];

interface MessageCounts {
  messages: number;
  undelivered: number;
}

/** From the first to the last message that a node sent as the leader of a term. */
export interface Leadership {
  readonly node: string;
  readonly term: string;
  readonly group: string;
  readonly fromMs: number;
  toMs: number;
}

export interface TraceSummary extends Readonly<MessageCounts> {
  readonly kind: 'summary';
  readonly records: number;
  readonly fromMs: number;
  readonly toMs: number;
  /** The first thousand. */
  readonly leaders: readonly Leadership[];
  readonly types: readonly (Pick<MessageRecord, 'message' | 'type'> & MessageCounts)[];
  readonly routes: readonly (Pick<MessageRecord, 'from' | 'to'> & MessageCounts)[];
  /** How often each began, and how many messages and requests name it. */
  readonly faults: readonly (Cause & { fault: string; starts: number; hits: number })[];
  readonly stateChanges: readonly { point: string; times: number }[];
}

/** Rows that are made when they are first asked for. */
class Table<Key extends object, Counts extends object> {
  readonly #rows = new Map<string, Key & Counts>();

  constructor(private readonly zeros: Counts) {}

  get rows(): (Key & Counts)[] {
    return [...this.#rows.values()];
  }

  at(key: Key): Key & Counts {
    const name = Object.values(key).join('\n');
    let row = this.#rows.get(name);
    if (!row) this.#rows.set(name, (row = { ...key, ...this.zeros }));
    return row;
  }
}

export async function summarise(trace: AsyncIterable<TraceRecord>): Promise<TraceSummary> {
  const total: MessageCounts = { messages: 0, undelivered: 0 };
  const types = new Table<Pick<MessageRecord, 'message' | 'type'>, MessageCounts>({ ...total });
  const routes = new Table<Pick<MessageRecord, 'from' | 'to'>, MessageCounts>({ ...total });
  const faults = new Table<Cause & { fault: string }, { starts: number; hits: number }>({
    starts: 0,
    hits: 0,
  });
  const stateChanges = new Table<{ point: string }, { times: number }>({ times: 0 });
  const leaders = new Map<string, Leadership>();
  let [records, fromMs, toMs] = [0, 0, 0];

  for await (const record of trace) {
    if (records++ === 0) fromMs = record.ms;
    toMs = record.ms;
    if (record.kind === 'state') stateChanges.at({ point: record.point }).times++;
    else if (record.kind === 'fault') {
      const { step, injection, fault } = record;
      faults.at({ step, injection, fault }).starts += record.phase === 'start' ? 1 : 0;
    } else {
      for (const { step, injection, fault } of record.faults ?? []) {
        faults.at({ step, injection, fault }).hits++;
      }
    }
    if (record.kind !== 'message') continue;

    const { message, type, from, to, deliveredMs } = record;
    for (const traffic of [total, types.at({ message, type }), routes.at({ from, to })]) {
      traffic.messages++;
      if (deliveredMs === undefined) traffic.undelivered++;
    }
    noteLeader(leaders, record);
  }
  return {
    kind: 'summary',
    records,
    fromMs,
    toMs,
    ...total,
    leaders: [...leaders.values()],
    types: types.rows.sort((a, b) => b.messages - a.messages),
    routes: routes.rows.sort((a, b) => byName(a.from, b.from) || byName(a.to, b.to)),
    faults: faults.rows,
    stateChanges: stateChanges.rows,
  };
}

/** From the messages, since a decoded capture has no state changes. */
function noteLeader(leaders: Map<string, Leadership>, record: MessageRecord): void {
  const { from: node, term, group, message, ms } = record;
  if (term === undefined || !SENT_BY_LEADERS.includes(message)) return;
  const key = `${term} ${group} ${node}`;
  const known = leaders.get(key);
  if (known) known.toMs = ms;
  else if (leaders.size < MOST_LEADERSHIPS) leaders.set(key, { node, term, group, fromMs: ms, toMs: ms });
}

export function describeSummary(summary: TraceSummary): string[] {
  const { records, messages, undelivered, leaders, types, routes, faults, stateChanges } = summary;
  if (records === 0) return ['no records'];
  const span = ({ fromMs, toMs }: Pick<Leadership, 'fromMs' | 'toMs'>): string =>
    `${seconds(fromMs, 3)} to ${seconds(toMs, 3)}`;
  const lost = (amount: number): string => (amount > 0 ? `${amount} never delivered` : '');
  const traffic = (row: MessageCounts): string[] => [String(row.messages), lost(row.undelivered)];
  const hasGroups = new Set(leaders.map(({ group }) => group)).size > 1;
  const leaderRows = leaders
    .slice(0, MOST_LEADERSHIPS_LISTED)
    .map((each) => [hasGroups ? `group ${each.group}` : '', `term ${each.term}`, each.node, span(each)]);
  const faultRows = faults.map(({ fault, starts, hits, ...cause }) => [
    stepName(cause),
    fault,
    [starts > 0 && count(starts, 'start'), hits > 0 && count(hits, 'hit')].filter(Boolean).join(', '),
  ]);
  const tables = {
    faults: faultRows,
    messages: types.map((row) => [row.message, row.type, ...traffic(row)]),
    routes: routes.map((row) => [`${row.from} -> ${row.to}`, ...traffic(row)]),
    'state changes': stateChanges.map(({ point, times }) => [point, String(times)]),
  };
  return [
    [`${count(messages, 'message')} from ${span(summary)}`, lost(undelivered)].filter(Boolean).join('; '),
    ...section('leaders', leaderRows),
    ...(leaders.length > leaderRows.length ? ['  and more: see --since, or --json'] : []),
    ...Object.entries(tables).flatMap(([heading, rows]) => section(heading, rows)),
  ];
}

function section(heading: string, rows: readonly string[][]): string[] {
  return rows.length === 0 ? [] : ['', heading, ...inColumns(rows).map((row) => `  ${row}`)];
}
