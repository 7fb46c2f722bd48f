import { createReadStream, statSync } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { unreadable } from '../compose/read-file.ts';

const OPENING_BYTES = 4096;

/** The first bytes of a recording. Nothing for a pipe, whose bytes could not be read again. */
export async function openingOf(path: string): Promise<Buffer | undefined> {
  try {
    return statSync(path).isFile()
      ? await buffer(createReadStream(path, { end: OPENING_BYTES - 1 }))
      : undefined;
  } catch (error) {
    throw unreadable(path, error);
  }
}
