/** The engine cannot change a container's image, command or mounts, so another container takes its place. */
import { posix } from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type Docker from 'dockerode';
import { extract, pack } from 'tar-stream';
import { isWithin, outermostOf } from '../../../deployment/paths.ts';

/** Among the kinds of change that the engine lists for a container's layer. */
const ADDED = 1;

/** The new container has the files that the old one made, since data need not be on a volume. It is not started. */
export async function replaceContainer(
  docker: Docker,
  old: Docker.ContainerInspectInfo,
  template: Docker.ContainerCreateOptions,
): Promise<void> {
  const from = docker.getContainer(old.Id);
  const to = await docker.createContainer(template);
  for (const path of await addedPaths(from, old)) await copyBetween(from, to, path);
  await from.remove();
  await to.rename({ name: old.Name });
}

async function addedPaths(
  container: Docker.Container,
  { Mounts }: Docker.ContainerInspectInfo,
): Promise<string[]> {
  const changes = (await container.changes()) as { Path: string; Kind: number }[] | null;
  // A mount point counts as added, and its copy would have all that is mounted there.
  const isApart = (path: string): boolean =>
    !Mounts.some(({ Destination }) => isWithin(path, Destination) || isWithin(Destination, path));
  const added = (changes ?? []).filter(({ Kind }) => Kind === ADDED).map(({ Path }) => Path);
  return outermostOf(added.filter(isApart));
}

/** The entries get their whole paths, so that the engine makes any folder above them that the new image lacks. */
async function copyBetween(from: Docker.Container, to: Docker.Container, path: string): Promise<void> {
  const whole = (name: string): string => posix.join('.', posix.dirname(path), name);
  const [entries, renamed] = [extract(), pack()];
  const rename = async (): Promise<void> => {
    for await (const entry of entries) {
      const { name, type, linkname } = entry.header;
      const header = { ...entry.header, name: whole(name), pax: null };
      if (type === 'link') header.linkname = whole(linkname);
      await pipeline(entry, renamed.entry(header));
    }
    renamed.finalize();
  };
  await Promise.all([
    pipeline(await from.getArchive({ path }), entries),
    rename(),
    to.putArchive(Readable.from(renamed), { path: '/' }),
  ]);
}
