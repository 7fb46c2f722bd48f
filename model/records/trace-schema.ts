/** What a reader of a trace relies on. Other keys are taken on trust, since the format may grow. */
import { z } from 'zod';
import type { TraceRecord } from './trace.ts';
import { validate } from '../parsing/validate.ts';

const ms = z.number();
const term = z.string().regex(/^\d+$/, 'expected a decimal string').optional();
const faults = z.array(z.object({ fault: z.string() })).optional();
const request = z.object({ ms, node: z.string(), method: z.string(), path: z.string(), faults });

const SCHEMAS: Readonly<Record<TraceRecord['kind'], z.ZodType>> = {
  message: z.object({
    ms,
    from: z.string(),
    to: z.string(),
    message: z.string(),
    type: z.string(),
    term,
    fields: z.object({}),
    deliveredMs: ms.optional(),
    faults,
  }),
  state: z.object({ ms, node: z.string(), point: z.string(), term }),
  fault: z.object({
    ms,
    fault: z.string(),
    phase: z.string(),
    node: z.string().optional(),
    routes: z.array(z.object({ from: z.string(), to: z.string() })).optional(),
    story: z.object({ start: z.string(), end: z.string() }).partial().optional(),
  }),
  request,
  response: request,
};

export const RECORD_KINDS = Object.keys(SCHEMAS) as readonly TraceRecord['kind'][];

/** Gives nothing for a kind that a trace does not have, such as the other events of `up --json`. */
export function parseTraceRecord(line: string): TraceRecord | undefined {
  const record = JSON.parse(line) as TraceRecord | null;
  if (typeof record?.kind !== 'string') throw new Error('it has no "kind"');
  if (!RECORD_KINDS.includes(record.kind)) return undefined;
  const schema = SCHEMAS[record.kind];
  // Tried plainly first, because zod is several times slower when it is asked to word its errors.
  if (!schema.safeParse(record).success) validate(schema, record, (_path, cause) => new Error(cause));
  return record;
}
