import { posix } from 'node:path';
import { text } from 'node:stream/consumers';
import type Docker from 'dockerode';
import { extract } from 'tar-stream';
import { EnvironmentError } from '../../../model/errors.ts';

const MOST_LINKS = 8;

/** Reads a file through the engine, since the image may have no program that could print it. */
export async function readFileIn(container: Docker.Container, file: string): Promise<string> {
  let path = posix.resolve('/', (await container.inspect()).Config.WorkingDir, file);
  for (let links = 0; links <= MOST_LINKS; links++) {
    const entries = extract();
    (await container.getArchive({ path })).on('data', (bytes: Buffer) => entries.write(bytes));
    for await (const entry of entries) {
      const { type, linkname } = entry.header;
      if (type === 'file') return text(entry);
      if (type !== 'symlink') throw new EnvironmentError(`${file} is not a file`);
      path = posix.resolve(posix.dirname(path), linkname);
      break;
    }
  }
  throw new EnvironmentError(`${file} leads through too many links`);
}
