/** Input that may be of any size, from a file or a pipe. */
import { createReadStream } from 'node:fs';
import { addAbortSignal } from 'node:stream';
import { unreadable } from '../compose/read-file.ts';

/** In place of a file's name: standard input, or standard output. */
export const STANDARD_STREAM = '-';

export function nameOfInput(path: string): string {
  return path === STANDARD_STREAM ? 'standard input' : path;
}

export async function* readBytes(path: string, signal?: AbortSignal): AsyncGenerator<Buffer> {
  const stream = path === STANDARD_STREAM ? process.stdin : createReadStream(path);
  try {
    yield* (signal ? addAbortSignal(signal, stream) : stream) as AsyncIterable<Buffer>;
  } catch (error) {
    signal?.throwIfAborted();
    throw unreadable(nameOfInput(path), error);
  }
}
