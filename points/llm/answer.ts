/** An answer is untrusted text. Only a line and a kind that we offered survive, and a reason made safe to show. */
import { z } from 'zod';
import { attempt } from '../../model/errors.ts';
import { integer, oneOf } from '../../model/parsing/schemas.ts';
import { numberOf, type Excerpt } from '../source/excerpts.ts';
import { KIND_NAMES, type Kind } from '../kinds.ts';
import type { SourceStatement } from '../source/source.ts';

const LONGEST_REASON_CHARACTERS = 160;

const listSchema = z.union([
  z.array(z.unknown()),
  z.object({ points: z.array(z.unknown()) }).transform(({ points }) => points),
]);

const claimSchema = z.object({
  line: integer(1, Number.MAX_SAFE_INTEGER),
  kind: oneOf('kind', KIND_NAMES),
  reason: z.string(),
});

/** A point as the model sees it, before we propose how to report it. */
export interface ClaimedPoint extends Pick<Excerpt, 'file' | 'within'> {
  readonly statement: SourceStatement;
  readonly kind: Kind;
  readonly reason: string;
}

export interface ModelAnswer {
  readonly claims: readonly ClaimedPoint[];
  /** How many items named no statement of the excerpt or no known kind, or repeated a line. */
  readonly discarded: number;
}

function parseList(json: string): unknown[] | undefined {
  return attempt(() => listSchema.parse(JSON.parse(json)));
}

/** Models wrap their JSON in thoughts, prose and code fences. */
function listIn(text: string): unknown[] | undefined {
  const said = text.split('</think>').at(-1) ?? '';
  const fenced = said.split('```')[1] ?? said;
  const span = (open: string, close: string): string =>
    fenced.slice(fenced.indexOf(open), fenced.lastIndexOf(close) + 1);
  return parseList(said) ?? parseList(span('{', '}')) ?? parseList(span('[', ']'));
}

function oneSafeLine(text: string): string {
  return [...text.replace(/[\p{C}\s]+/gu, ' ').trim()].slice(0, LONGEST_REASON_CHARACTERS).join('');
}

/** Gives nothing if the text holds no list of points at all. */
export function readAnswer(text: string, excerpt: Excerpt): ModelAnswer | undefined {
  const items = listIn(text);
  if (!items) return undefined;
  const { file, within } = excerpt;
  const unclaimed = new Map(excerpt.statements.map((statement) => [numberOf(excerpt, statement), statement]));
  const claims = items.flatMap((item) => {
    const { data } = claimSchema.safeParse(item);
    const statement = data && unclaimed.get(data.line);
    if (!statement) return [];
    unclaimed.delete(data.line);
    return { file, within, statement, kind: data.kind, reason: oneSafeLine(data.reason) };
  });
  return { claims, discarded: items.length - claims.length };
}
