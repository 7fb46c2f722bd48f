/** Puts a round's trace, history and logs on one timeline. */
import { byName } from '../../../model/parsing/names.ts';
import type { FaultRecord } from '../../../model/records/fault-record.ts';
import type { MessageRecord, RequestRecord } from '../../../model/records/trace.ts';
import { seconds } from '../../../model/words.ts';
import type { Descriptions } from '../../../workloads/descriptions.ts';
import { readTrace } from '../../trace/read.ts';
import type { Note, Timeline } from '../data.ts';
import { arrowsOf } from './arrows.ts';
import { Bands } from './bands.ts';
import { operationsOf, readHistory, requestsOf, type ShownOperation } from './calls.ts';
import { periodsOf, spanOf, type FaultPeriod } from './faults.ts';
import { RecordWindow } from './record-window.ts';

/** Of messages, and of each other kind of record. Far beyond this, a browser runs out of memory. */
const MOST_RECORDS = 200_000;

export interface RoundRecords {
  readonly timeline: Timeline;
  readonly operations: readonly ShownOperation[];
  readonly periods: readonly FaultPeriod[];
  /** The last record's time. What was read from the settled cluster has no time of its own, and is put here. */
  readonly settledMs: number;
  /** What the timeline leaves out. */
  readonly omissions: readonly string[];
}

/** Of a trace that is too long, the part up to `aroundMs` is kept. */
export async function readTimeline(
  folder: string,
  aroundMs: number,
  logLines: readonly Note[],
  saved: Descriptions | undefined,
): Promise<RoundRecords> {
  const messages = new RecordWindow<MessageRecord>(MOST_RECORDS, aroundMs);
  const requests = new RecordWindow<RequestRecord>(MOST_RECORDS, aroundMs);
  const changes = new RecordWindow<Note>(MOST_RECORDS, aroundMs);
  const faultRecords: FaultRecord[] = [];
  const roles = new Bands();
  const traced = new Set<string>();
  const omissions: string[] = [];
  const history = await readHistory(folder);
  let settledMs = Math.max(0, history.at(-1)?.ms ?? 0);

  for await (const record of readTrace(folder, { warn: (warning) => omissions.push(warning) })) {
    const { ms } = record;
    settledMs = Math.max(settledMs, ms);
    roles.add(record);
    if (record.kind === 'message') traced.add(record.from).add(record.to);
    else if (record.node !== undefined) traced.add(record.node);

    if (record.kind === 'message') messages.add(record, ms);
    else if (record.kind === 'fault') faultRecords.push(record);
    else if (record.kind !== 'state') requests.add(record, ms);
    else if (record.source !== 'wire') {
      changes.add({ ms, node: record.node, point: record.point, text: `state change: ${record.point}` }, ms);
    }
  }

  const arrows = arrowsOf(messages.items);
  if (!messages.isWhole) {
    const span = [arrows[0], arrows.at(-1)].map((arrow) => seconds(arrow?.record.ms ?? 0)).join(' to ');
    omissions.push(`Of ${messages.total} messages, the ${MOST_RECORDS} from ${span} are shown.`);
  }
  if (roles.groups.length > 1) {
    omissions.push(`Of ${roles.groups.length} groups, the roles shown are those in ${roles.groups[0]}.`);
  }

  const notes = [...logLines, ...changes.items].sort((one, other) => one.ms - other.ms);
  const operations = operationsOf(history, settledMs, saved);
  const calls = [...operations.map(({ call }) => call), ...requestsOf(requests.items, settledMs)];
  const periods = periodsOf(faultRecords, arrows);
  const timeline: Timeline = {
    fromMs: 0,
    toMs: Math.max(settledMs, notes.at(-1)?.ms ?? 0),
    nodes: [...new Set([...traced, ...[...calls, ...notes].map(({ node }) => node)])].sort(byName),
    arrows,
    bands: roles.until(settledMs),
    faults: periods.map((period) => spanOf(period, [...traced], settledMs)),
    calls: calls.sort((one, other) => one.fromMs - other.fromMs),
    notes,
  };
  return { timeline, operations, periods, settledMs, omissions };
}
