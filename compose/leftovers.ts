import type { Logger } from 'pino';
import { destroyRecorded } from './chaosblade/experiment.ts';
import { connectToEngine } from './docker/engine.ts';
import { ownersOnEngine, sweep } from './docker/sweep.ts';
import { folderOf, listOwners, removeFolder } from './workspace.ts';
import type { Owner } from './workspace.ts';

/** Every run, live or dead, that has a workspace here or has left anything on the engine. */
export async function findRuns(): Promise<Owner[]> {
  const onEngine = await connectToEngine().then(ownersOnEngine, () => []);
  // A label is anyone's to write, so the folder that it names is never touched on its word alone.
  const fromLabels = onEngine.map((owner) => ({ ...owner, folder: folderOf(owner.id) }));
  return [...new Map([...fromLabels, ...listOwners()].map((owner) => [owner.id, owner])).values()];
}

/** A local run's processes die with it, so only Docker needs more than the folder removed. */
export async function removeLeftovers(owner: Owner, logger: Logger): Promise<void> {
  await destroyRecorded(owner.folder);
  if (owner.runtime === 'docker') await sweep(await connectToEngine(), owner, logger);
  await removeFolder(owner.folder);
}
