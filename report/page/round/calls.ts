/** What clients asked of the nodes: the workload's operations, and HTTP requests. */
import { join } from 'node:path';
import { z } from 'zod';
import { callsOf } from '../../../checker/calls.ts';
import type { Call as HistoryCall } from '../../../checker/calls.ts';
import type { HistoryEvent } from '../../../model/records/history.ts';
import type { RequestRecord } from '../../../model/records/trace.ts';
import { count } from '../../../model/words.ts';
import type { Call } from '../data.ts';
import { readRecords } from '../saved.ts';

const LONGEST_VALUE = 80;

/** As much of a value as the page looks into. */
const VALUE_SCHEMAS = new Map<string, z.ZodType>([
  ['cas', z.array(z.unknown())],
  ['leased', z.array(z.unknown())],
  ['txn', z.object({ write: z.object({}) })],
  ['watch', z.object({ changes: z.array(z.unknown()) })],
]);

const eventSchema = z
  .looseObject({
    type: z.enum(['invoke', 'ok', 'fail', 'info']),
    f: z.string(),
    node: z.string().optional(),
    ms: z.number().optional(),
  })
  .refine(({ f, value }) => VALUE_SCHEMAS.get(f)?.safeParse(value).success ?? true, {
    path: ['value'],
    error: 'does not suit its "f"',
  });

export async function readHistory(folder: string): Promise<HistoryEvent[]> {
  const history: unknown[] = [];
  await readRecords(join(folder, 'history.jsonl'), eventSchema, (event) => history.push(event));
  return history as HistoryEvent[];
}

/** A call of the history, which evidence can point at. */
export interface Operation extends HistoryCall {
  readonly call: Call;
}

/** Those with no node or no time have no place in the picture. */
export function operationsOf(history: readonly HistoryEvent[], endMs: number): Operation[] {
  return [...callsOf(history)].flatMap((paired) => {
    const { invocation, outcome } = paired;
    if (invocation.node === undefined || invocation.ms === undefined) return [];
    const hasEnded = outcome !== invocation;
    const call: Call = {
      node: invocation.node,
      fromMs: invocation.ms,
      toMs: hasEnded ? (outcome.ms ?? endMs) : endMs,
      question: questionOf(outcome),
      label: labelOf(outcome),
      outcome: outcome.type === 'ok' || outcome.type === 'fail' ? outcome.type : 'unknown',
      records: hasEnded ? [invocation, outcome] : [invocation],
    };
    return { ...paired, call };
  });
}

export function requestsOf(records: readonly RequestRecord[], endMs: number): Call[] {
  const responses = new Map(records.filter(({ kind }) => kind === 'response').map((each) => [each.id, each]));
  return records
    .filter(({ kind }) => kind === 'request')
    .map((request) => {
      const response = responses.get(request.id);
      const status = response?.status;
      const question = `${request.method} ${request.path}`;
      return {
        node: request.node,
        fromMs: request.ms,
        toMs: response?.ms ?? endMs,
        question,
        label: `${question} → ${status ?? 'unknown'}`,
        outcome: status === undefined ? 'unknown' : status < 400 ? 'ok' : 'fail',
        records: response ? [request, response] : [request],
      };
    });
}

function labelOf(outcome: HistoryEvent): string {
  const answer = answerOf(outcome);
  const ending = { ok: answer ?? 'ok', fail: 'failed', info: 'unknown', invoke: 'unknown' }[outcome.type];
  return `${questionOf(outcome)} → ${ending}`;
}

function questionOf(event: HistoryEvent): string {
  switch (event.f) {
    case 'write':
    case 'append':
      return `${event.f} ${show(event.value)}`;
    case 'cas':
      return `cas ${event.value.map(show).join(' to ')}`;
    case 'txn':
      return `txn writing ${show(event.value.write)}`;
    case 'watch':
      return `watch from revision ${event.value.from}`;
    case 'grant':
      return 'lease request';
    case 'renew':
      return 'lease renewal';
    case 'leased':
      return 'list of leased keys';
    default:
      return event.f;
  }
}

/** What an operation that succeeded gave back, if that is more than a yes. */
export function answerOf(event: HistoryEvent): string | undefined {
  if (event.type !== 'ok') return undefined;
  switch (event.f) {
    case 'read':
      return show(event.value);
    case 'txn':
      return show(event.value.read);
    case 'watch':
      return count(event.value.changes.length, 'change');
    case 'leased':
      return count(event.value.length, 'key');
    default:
      return undefined;
  }
}

export function show(value: unknown): string {
  const text = value === null || value === undefined ? 'nothing' : JSON.stringify(value);
  return text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE)}…` : text;
}
