import { createReadStream } from 'node:fs';
import { pipeline } from 'node:stream';
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import split from 'split2';
import { unreadable } from '../../compose/read-file.ts';
import { codeOf, InputError, messageOf } from '../../model/errors.ts';

/** split2 scans an unfinished line again with each chunk, so small chunks would make a long line slow. */
export const CHUNK_BYTES = 2 ** 20;
const LONGEST_LINE = 64 * 2 ** 20;

/** A carriage return at the end of a chunk may yet be followed by its line feed. */
const LINE_ENDING = /\r\n|\n|\r(?!$)/;

interface Line {
  readonly text: string;
  readonly line: number;
}

/** Streams a file's lines, without the blank ones. An error from `onLine` is reported with its line number. */
export async function readLines(path: string, onLine: (text: string, line: number) => void): Promise<void> {
  const chunks = createReadStream(path, { highWaterMark: CHUNK_BYTES });
  // Replacing bad bytes could make two different values equal.
  for await (const { text, line } of linesOf(path, chunks, { fatal: true })) {
    try {
      if (text.trim() !== '') onLine(text, line);
    } catch (error) {
      const cause = `${error instanceof SyntaxError ? 'not one JSON value a line: ' : ''}${messageOf(error)}`;
      throw new InputError(`${path}:${line}: ${cause}`);
    }
  }
}

/** The lines of UTF-8 or UTF-16 input. The last is what follows the last line ending, so it is usually empty. */
export async function* linesOf(
  name: string,
  chunks: AsyncIterable<Buffer>,
  { fatal = false } = {},
): AsyncGenerator<Line> {
  let line = 0;
  const lines = split(LINE_ENDING, (text): Line => ({ text, line: ++line }), { maxLength: LONGEST_LINE });
  try {
    // An error in the pipeline ends the iteration too.
    yield* pipeline(decoded(chunks, fatal), lines, () => undefined) as AsyncIterable<Line>;
  } catch (error) {
    if (messageOf(error) === 'maximum buffer reached') {
      throw new InputError(`${name}:${line + 1}: the line is longer than 64 MiB`);
    }
    if (codeOf(error) === 'ERR_ENCODING_INVALID_ENCODED_DATA') {
      throw new InputError(`${name}: is not text in UTF-8 or UTF-16`);
    }
    throw error instanceof Error && 'syscall' in error ? unreadable(name, error) : error;
  }
}

async function* decoded(chunks: AsyncIterable<Buffer>, fatal: boolean): AsyncGenerator<string> {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  for await (const bytes of chunks) {
    decoder ??= new TextDecoder(getBOMEncoding(bytes) ?? 'utf-8', { fatal });
    yield decoder.decode(bytes, { stream: true });
  }
  yield `${decoder?.decode() ?? ''}\n`;
}
