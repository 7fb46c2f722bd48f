import { createReadStream } from 'node:fs';
import { encodingOf, unreadable } from '../../compose/read-file.ts';
import { codeOf, InputError, messageOf } from '../../model/errors.ts';

const LONGEST_LINE = 64 * 2 ** 20;

/** A carriage return at the end of a chunk may yet be followed by its line feed. */
const LINE_ENDING = /\r\n|\n|\r(?!$)/;

/** Streams a file's lines, without the blank ones. An error from `onLine` is reported with its line number. */
export async function readLines(path: string, onLine: (text: string, line: number) => void): Promise<void> {
  let line = 0;
  const take = (text: string): void => {
    line++;
    try {
      if (text.trim() !== '') onLine(text, line);
    } catch (error) {
      const cause = `${error instanceof SyntaxError ? 'not one JSON value a line: ' : ''}${messageOf(error)}`;
      throw new InputError(`${path}:${line}: ${cause}`);
    }
  };

  let rest = '';
  for await (const chunk of textOf(path)) {
    const lines = /[\r\n]/.test(chunk) ? (rest + chunk).split(LINE_ENDING) : [rest + chunk];
    rest = lines.pop() ?? '';
    lines.forEach(take);
    if (rest.length > LONGEST_LINE) {
      throw new InputError(`${path}:${line + 1}: the line is longer than 64 MiB`);
    }
  }
  rest.split('\r').forEach(take);
}

async function* textOf(path: string): AsyncGenerator<string> {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  try {
    for await (const bytes of createReadStream(path) as AsyncIterable<Buffer>) {
      // Replacing bad bytes could make two different values equal.
      decoder ??= new TextDecoder(encodingOf(bytes), { fatal: true });
      yield decoder.decode(bytes, { stream: true });
    }
    yield decoder?.decode() ?? '';
  } catch (error) {
    const isGarbled = codeOf(error) === 'ERR_ENCODING_INVALID_ENCODED_DATA';
    throw isGarbled ? new InputError(`${path}: is not text in UTF-8 or UTF-16`) : unreadable(path, error);
  }
}
