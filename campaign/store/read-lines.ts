import { createReadStream } from 'node:fs';
import { pipeline } from 'node:stream';
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import split from 'split2';
import { unreadable } from '../../compose/read-file.ts';
import { codeOf, InputError, messageOf } from '../../model/errors.ts';

const LONGEST_LINE = 64 * 2 ** 20;
/** split2 scans an unfinished line again with each piece, so a long line is handed to it in pieces this large. */
const PIECE_OF_LONG_LINE = 2 ** 20;

/** A carriage return at the end of a chunk may yet be followed by its line feed. */
const LINE_ENDING = /\r\n|\n|\r(?!$)/;

/** Streams a file's lines, without the blank ones. An error from `onLine` is reported with its line number. */
export async function readLines(path: string, onLine: (text: string, line: number) => void): Promise<void> {
  const take = (text: string, line: number): void => {
    try {
      if (text.trim() !== '') onLine(text, line);
    } catch (error) {
      throw errorAt(path, line, error);
    }
  };
  // Replacing bad bytes could make two different values equal. Nothing is yielded, so one step reads it all.
  await mapLines(path, createReadStream(path), take, { fatal: true }).next();
}

export function errorAt(path: string, line: number, error: unknown): InputError {
  const cause = `${error instanceof SyntaxError ? 'not one JSON value a line: ' : ''}${messageOf(error)}`;
  return new InputError(`${path}:${line}: ${cause}`);
}

/**
 * Yields what `map` makes of each line of UTF-8 or UTF-16 input, unless that is undefined. The last line is what
 * follows the last line ending, so it is usually empty.
 */
export async function* mapLines<Item>(
  name: string,
  chunks: AsyncIterable<Buffer>,
  map: (text: string, line: number) => Item,
  { fatal = false } = {},
): AsyncGenerator<Item> {
  let line = 0;
  const lines = split(LINE_ENDING, (text) => map(text, ++line), { maxLength: LONGEST_LINE });
  try {
    // An error in the pipeline ends the iteration too.
    yield* pipeline(decoded(chunks, fatal), lines, () => undefined) as AsyncIterable<Item>;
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
  let piece = '';
  for await (const bytes of chunks) {
    decoder ??= new TextDecoder(getBOMEncoding(bytes) ?? 'utf-8', { fatal });
    const text = decoder.decode(bytes, { stream: true });
    piece += text;
    if (!/[\r\n]/.test(text) && piece.length < PIECE_OF_LONG_LINE) continue;
    yield piece;
    piece = '';
  }
  yield `${piece}${decoder?.decode() ?? ''}\n`;
}
