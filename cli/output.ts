/** Output of any size, written no faster than it is read. */
import { once } from 'node:events';
import { open, rm } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { codeOf, EnvironmentError, InputError, messageOf } from '../model/errors.ts';
import { STANDARD_STREAM } from '../report/bytes.ts';

type Chunks = AsyncIterable<string | Buffer> | Iterable<string | Buffer>;

/** Ends quietly when the reader has gone, as after `| head`. */
export async function print(chunks: Chunks): Promise<void> {
  const { stdout } = process;
  let isReaderGone = false;
  const onError = (error: Error): void => {
    if (codeOf(error) !== 'EPIPE') throw new EnvironmentError(`cannot write the output: ${error.message}`);
    isReaderGone = true;
  };
  stdout.on('error', onError);
  const goesOn = (): boolean => !isReaderGone;
  try {
    for await (const chunk of chunks) {
      if (goesOn() && !stdout.write(chunk)) await once(stdout, 'drain');
      if (!goesOn()) return;
    }
  } catch (error) {
    if (goesOn()) throw error;
  }
}

export async function* linesOf<Item>(
  items: AsyncIterable<Item>,
  describe: (item: Item) => string,
): AsyncGenerator<string> {
  for await (const item of items) yield `${describe(item)}\n`;
}

/** Writes a new file, or standard output for `-`. A file that could not be finished is removed. */
export async function save(path: string, chunks: AsyncIterable<Buffer>): Promise<void> {
  if (path === STANDARD_STREAM) {
    if (process.stdout.isTTY) throw new InputError('will not write a binary file to the terminal');
    return print(chunks);
  }
  const file = await open(path, 'wx').catch((error: unknown) => {
    const cause = codeOf(error) === 'EEXIST' ? 'exists and would be overwritten' : messageOf(error);
    throw new InputError(`${path}: ${cause}`);
  });
  try {
    await pipeline(chunks, file.createWriteStream());
  } catch (error) {
    await rm(path, { force: true });
    throw typeof codeOf(error) === 'string' ? new EnvironmentError(`${path}: ${messageOf(error)}`) : error;
  }
}
