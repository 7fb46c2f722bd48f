/** A container's files, read through the engine, since the image may have no program for that. */
import { chmod, link, mkdir, open, symlink } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import type Docker from 'dockerode';
import { extract, type Header } from 'tar-stream';
import { isWithin } from '../../../deployment/paths.ts';
import { EnvironmentError } from '../../../model/errors.ts';
import { ignoreStatus, NOT_FOUND } from './engine.ts';

const MOST_LINKS = 8;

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

/** False if there is no such folder. */
export async function copyFolderFrom(
  container: Docker.Container,
  path: string,
  to: string,
): Promise<boolean> {
  // The ending makes the engine follow a link, and name the entries from the folder itself.
  const archive = await container.getArchive({ path: `${path}/.` }).catch(ignoreStatus(NOT_FOUND));
  if (!archive) return false;
  const placeOf = (name: string): string => {
    if (isWithin(to, join(to, name))) return join(to, name);
    throw new EnvironmentError(`the engine's copy of ${path} names a file outside it: ${name}`);
  };
  const entries = extract();
  const symlinks: Header[] = [];
  const unpack = async (): Promise<void> => {
    for await (const entry of entries) {
      const { header } = entry;
      const place = placeOf(header.name);
      if (header.type === 'directory') await mkdir(place, { recursive: true });
      if (header.type === 'file') await writeSparse(place, entry as AsyncIterable<Buffer>);
      else entry.resume();
      if (header.type === 'file' || header.type === 'directory') await chmod(place, modeFor(header));
      if (header.type === 'link') await link(placeOf(header.linkname), place);
      if (header.type === 'symlink') symlinks.push(header);
    }
  };
  await Promise.all([pipeline(archive, entries), unpack()]);
  // Last, so that nothing is written through one.
  for (const { name, linkname } of symlinks) await symlink(linkname, placeOf(name));
  return true;
}

/** The copy is ours, so a member that is not root needs its owner's rights to be everyone's. */
function modeFor({ mode, uid }: Header): number {
  const owners = (mode & 0o700) | 0o600;
  return uid === 0 ? owners | (mode & 0o77) : owners | (owners >> 3) | (owners >> 6);
}

/** A log is often allocated ahead, and mostly zeros, which would otherwise be copied for every round. */
async function writeSparse(path: string, chunks: AsyncIterable<Buffer>): Promise<void> {
  const file = await open(path, 'wx');
  try {
    let size = 0;
    for await (const chunk of chunks) {
      if (!chunk.equals(Buffer.alloc(chunk.length))) await file.write(chunk, 0, chunk.length, size);
      size += chunk.length;
    }
    await file.truncate(size);
  } finally {
    await file.close();
  }
}
