import type { SourceFile, SourceFunction, SourceStatement } from './source.ts';

/** With the examples, this fits a context of 4,096 tokens. */
const LONGEST_EXCERPT_CHARACTERS = 4000;
/** Beyond this a line is a table or an embedded file, and its start says what it does. */
const LONGEST_LINE_CHARACTERS = 300;
/** A later part of a function repeats this many lines, so that its first statements show their conditions. */
const CONTEXT_LINES = 6;

/** What one question is about: a function, or some of the statements of a long one. */
export interface Excerpt {
  readonly file: SourceFile;
  readonly within: SourceFunction;
  readonly statements: readonly SourceStatement[];
}

/** Lines are numbered from the function's start, so that an edit elsewhere leaves the question and its cached answer valid. */
export function numberOf({ within }: Excerpt, { line }: SourceStatement): number {
  return line - within.firstLine + 1;
}

/** The code as the model sees it. Only the lines that it may name have numbers. */
export function textOf(excerpt: Excerpt): string {
  const { within, statements } = excerpt;
  const numbers = statements.map((statement) => numberOf(excerpt, statement));
  const following = within.statements.find(({ line }) => line > (statements.at(-1)?.line ?? 0));
  const start =
    statements[0] === within.statements[0] ? 0 : Math.max(0, (numbers[0] ?? 0) - 1 - CONTEXT_LINES);
  const end = following ? numberOf(excerpt, following) - 1 : within.lines.length;
  const shown = within.lines.slice(start, end).flatMap((line, offset) => {
    const code = line.trim().slice(0, LONGEST_LINE_CHARACTERS);
    const number = start + offset + 1;
    return code === '' ? [] : numbers.includes(number) ? `${number}: ${code}` : code;
  });
  return [...(start > 0 ? [`// inside ${within.name}`] : []), ...shown].join('\n');
}

/** Gives nothing for a single statement, which cannot be divided. */
export function halvesOf(excerpt: Excerpt): Excerpt[] | undefined {
  const { statements } = excerpt;
  if (statements.length < 2) return undefined;
  const middle = Math.ceil(statements.length / 2);
  return [statements.slice(0, middle), statements.slice(middle)].map((half) => ({
    ...excerpt,
    statements: half,
  }));
}

function fitted(excerpt: Excerpt): Excerpt[] {
  if (textOf(excerpt).length <= LONGEST_EXCERPT_CHARACTERS) return [excerpt];
  return halvesOf(excerpt)?.flatMap(fitted) ?? [excerpt];
}

/** Every statement of the file is in exactly one excerpt. */
export function excerptsOf(file: SourceFile): Excerpt[] {
  return file.functions.flatMap((within) => fitted({ file, within, statements: within.statements }));
}
