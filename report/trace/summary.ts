/** What a trace holds, on one screen. */
import { stepName, type Cause } from '../../model/sequence/injection.ts';
import { byName } from '../../model/parsing/names.ts';
import type { MessageRecord, TraceRecord } from '../../model/records/trace.ts';
import { count, inColumns, present, seconds } from '../../model/words.ts';
import { getOrInsert } from '../../model/maps.ts';

/** A node that forges or runs away with its term can lead any number of them. */
const MOST_LEADERSHIPS = 1000;
const MOST_LEADERSHIPS_LISTED = 30;

const SENT_BY_LEADERS = ['append', 'empty-append', 'heartbeat', 'snapshot'];

const NO_MESSAGES = { messages: 0, undelivered: 0 };

type MessageCounts = typeof NO_MESSAGES;
type FaultCounts = Cause & { fault: string; starts: number; hits: number };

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
  readonly faults: readonly FaultCounts[];
  readonly stateChanges: readonly { point: string; times: number }[];
}

/** The row that began as `blank`, whose names are set and whose counts are zero. */
function rowOf<Row extends object>(table: Map<string, Row>, blank: NoInfer<Row>): Row {
  return getOrInsert(table, Object.values(blank).join('\n'), () => blank);
}

export async function summarise(trace: AsyncIterable<TraceRecord>): Promise<TraceSummary> {
  const total = { ...NO_MESSAGES };
  const types = new Map<string, TraceSummary['types'][number]>();
  const routes = new Map<string, TraceSummary['routes'][number]>();
  const faults = new Map<string, FaultCounts>();
  const stateChanges = new Map<string, TraceSummary['stateChanges'][number]>();
  const countsOf = ({ step, injection, fault }: Cause & { fault: string }): FaultCounts =>
    rowOf(faults, { step, injection, fault, starts: 0, hits: 0 });
  const leaders = new Map<string, Leadership>();
  let [records, fromMs, toMs] = [0, 0, 0];

  for await (const record of trace) {
    if (records++ === 0) fromMs = record.ms;
    toMs = record.ms;
    if (record.kind === 'state') rowOf(stateChanges, { point: record.point, times: 0 }).times++;
    else if (record.kind === 'fault') countsOf(record).starts += record.phase === 'start' ? 1 : 0;
    else for (const applied of record.faults ?? []) countsOf(applied).hits++;
    if (record.kind !== 'message') continue;

    const { message, type, from, to, deliveredMs } = record;
    const ofType = rowOf(types, { message, type, ...NO_MESSAGES });
    const ofRoute = rowOf(routes, { from, to, ...NO_MESSAGES });
    for (const traffic of [total, ofType, ofRoute]) {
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
    types: [...types.values()].sort((a, b) => b.messages - a.messages),
    routes: [...routes.values()].sort((a, b) => byName(a.from, b.from) || byName(a.to, b.to)),
    faults: [...faults.values()],
    stateChanges: [...stateChanges.values()],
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
    present([starts > 0 && count(starts, 'start'), hits > 0 && count(hits, 'hit')]).join(', '),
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
