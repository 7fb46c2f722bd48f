import { basename, dirname } from 'node:path';
import type { Logger } from 'pino';
import { connectToEngine } from '../docker/engine/engine.ts';
import { RunEngine } from '../docker/engine/run-engine.ts';
import { ownersOnEngine, sweep } from '../docker/engine/sweep.ts';
import { destroyRecorded } from '../nemeses/chaosblade/experiment.ts';
import {
  allProcesses,
  readProcessFile,
  signalAll,
  statOf,
  untilGone,
  withDescendants,
} from './process-table.ts';
import { folderOf, listOwners, removeFolder, type Owner } from './workspace.ts';

/** Every run, live or dead, that has a workspace here or has left anything on the engine. */
export async function findRuns(): Promise<Owner[]> {
  const onEngine = await connectToEngine().then(ownersOnEngine, () => []);
  // Anyone can write a label, so the folder that it names is not trusted.
  const fromLabels = onEngine.map((owner) => ({ ...owner, folder: folderOf(owner.id) }));
  return [...new Map([...fromLabels, ...listOwners()].map((owner) => [owner.id, owner])).values()];
}

/** Returns once all is gone. */
export async function removeLeftovers(owner: Owner, logger: Logger): Promise<void> {
  await destroyRecorded(owner.folder);
  // First, since a Compose or a copy that is still at work would make anew what is removed.
  const orphans = withDescendants(allProcesses().filter((pid) => wasLaunchedBy(owner, pid)));
  signalAll(orphans, 'SIGKILL');
  await untilGone(orphans);
  if (owner.runtime === 'docker') await sweep(new RunEngine(await connectToEngine(), owner), logger);
  // The kernel ends what is in a local run's namespaces, but takes its time.
  await untilGone(allProcesses().filter((pid) => mentions(pid, 'mountinfo', owner)));
  await removeFolder(owner.folder);
}

/** A run starts each program as a session leader with no terminal. That tells it from a user's editor on the same files. */
function wasLaunchedBy(owner: Owner, pid: number): boolean {
  const [, , , session, terminal] = statOf(pid).map(Number);
  return session === pid && terminal === 0 && mentions(pid, 'cmdline', owner);
}

/** By the end of the workspace's path, since a list of mounts may spell the rest in another way. */
function mentions(pid: number, file: string, { folder }: Owner): boolean {
  return readProcessFile(pid, file).includes(`/${basename(dirname(folder))}/${basename(folder)}/`);
}
