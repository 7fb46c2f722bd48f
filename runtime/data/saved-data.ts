/** The members' data, saved from a running cluster, for other rounds to start from. */
import { existsSync, mkdirSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join, posix, resolve } from 'node:path';
import type { Cluster } from '../../deployment/deployment.ts';
import { launchOf } from '../../deployment/launch.ts';
import { isKernelPath, isWithin, outermostOf } from '../../deployment/paths.ts';
import { withMounts, type Member } from '../../deployment/service.ts';
import { allEnded } from '../../model/abort.ts';
import { EnvironmentError, InputError } from '../../model/errors.ts';
import type { Testbed } from '../runtime.ts';

/**
 * Copies every member's data into `folder`, as `MEMBER/PATH` with the path URL-encoded. All members are paused
 * meanwhile, so the copies are what a power cut would have left at one moment.
 */
export async function saveData(cluster: Cluster, testbed: Testbed, folder: string): Promise<void> {
  const paused: string[] = [];
  try {
    await allEnded(
      cluster.members.map(async ({ name }) => {
        // One that a fault has paused must stay so.
        if ((await testbed.container(name).operate('pause')).processes > 0) paused.push(name);
      }),
    );
    await allEnded(cluster.members.map((member) => saveMember(member, cluster, testbed, folder)));
  } finally {
    await allEnded(paused.map((name) => testbed.container(name).operate('resume')));
  }
}

/** The same cluster, but each round starts on a new copy of what `saveData` left in `folder`, however long ago. */
export function startingFrom(cluster: Cluster, folder: string): Cluster {
  const members = cluster.members.map((member): Member => {
    const own = resolve(folder, member.name);
    if (!existsSync(own)) throw new InputError(`${folder} holds no data of ${member.name}`);
    removeNamed(cluster.target.expiringFiles ?? [], own);
    // As with any writable bind mount, the member gets a copy.
    const saved = readdirSync(own).map((name) => ({
      type: 'bind',
      source: join(own, name),
      target: decodeURIComponent(name),
      error: member.service.error,
    }));
    const isReplaced = (path: string): boolean => saved.some(({ target }) => isWithin(target, path));
    const kept = member.service.mounts.filter(({ target, isReadOnly }) => isReadOnly || !isReplaced(target));
    return withMounts(member, [...kept, ...saved]);
  });
  return { ...cluster, members };
}

function removeNamed(names: readonly string[], folder: string): void {
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) removeNamed(names, path);
    else if (names.includes(entry.name)) rmSync(path, { force: true });
  }
}

/** Takes the folders that the member's settings name, or where those do not exist, all that it has mounted writable. */
async function saveMember(member: Member, cluster: Cluster, testbed: Testbed, folder: string): Promise<void> {
  const { name, service } = member;
  mkdirSync(join(folder, name), { recursive: true, mode: 0o700 });
  const named = cluster.target.dataFolders?.(member.launch ?? launchOf(service)) ?? [];
  const mounted = service.mounts
    .filter(({ isReadOnly, type, source }) => !isReadOnly && (type !== 'bind' || !source || isData(source)))
    .map(({ target }) => target);
  const container = testbed.container(name);
  const workingFolder = await container.workingFolder();
  for (const candidates of [named, mounted]) {
    const paths = outermostOf(candidates.map((path) => posix.resolve(workingFolder, path)));
    const copies = paths.map((path) =>
      container.copyFolder(path, resolve(folder, name, encodeURIComponent(path))),
    );
    if ((await allEnded(copies)).includes(true)) return;
  }
  throw new EnvironmentError(
    `cannot tell where ${name} keeps its data. To mend this: give it a volume there`,
  );
}

function isData(source: string): boolean {
  return !isKernelPath(source) && (statSync(source, { throwIfNoEntry: false })?.isDirectory() ?? true);
}
