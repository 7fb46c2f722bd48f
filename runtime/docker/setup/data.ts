/** The volumes and bind mounts that a cluster runs on: copies of the user's, which are only ever mounted read-only. */
import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import type Docker from 'dockerode';
import { instancesOf, type ServiceSet } from '../../../deployment/deployment.ts';
import { volumeCopyName } from '../../../deployment/isolation.ts';
import { allEnded } from '../../../model/abort.ts';
import { BindCopies } from '../../data/bind-copies.ts';
import type { Owner } from '../../host/workspace.ts';
import type { StartOptions } from '../../runtime.ts';
import { ignoreStatus, NOT_FOUND } from '../engine/engine.ts';
import { outputIn } from '../engine/exec.ts';
import { labelsOf, RUN_LABEL, type RunEngine } from '../engine/run-engine.ts';

/** A tmpfs is emptied when its last user stops, as at a member's restart. So the proxy keeps each mounted here. */
export const MEMORY_FOLDER = '/memory';

const IN_MEMORY = { type: 'tmpfs', device: 'tmpfs', o: 'mode=755' };

/** The tools image has no shell, and `rm` cannot spare a mount point. */
const EMPTY_EACH_FOLDER = `
  const { readdirSync, rmSync } = require('node:fs');
  const within = (folder) => readdirSync(folder).map((name) => folder + '/' + name);
  for (const path of within(process.argv[1]).flatMap(within)) rmSync(path, { recursive: true });`;

function bindCopiesFolder(owner: Owner): string {
  return join(owner.folder, 'binds');
}

export interface DataPlan {
  /** The names on the engine of the user's volumes that exist, by their names in the file. */
  readonly originals: ReadonlyMap<string, string>;
  readonly bindCopies: BindCopies;
  /** The volumes that are made anew for each round. */
  readonly onDisk: readonly string[];
  /** The volumes that last for the whole command, and are emptied after each round. */
  readonly inMemory: readonly string[];
}

/** Decides what is copied, and makes the volumes in memory. */
export async function planData(
  engine: RunEngine,
  services: ServiceSet,
  { isInMemory, logger }: StartOptions,
): Promise<DataPlan> {
  const { docker, owner } = engine;
  const originals = new Map<string, string>();
  const onDisk: string[] = [];
  const inMemory: string[] = [];
  for (const { name, engineName } of services.deployment.volumes) {
    const exists = await docker.getVolume(engineName).inspect().catch(ignoreStatus(NOT_FOUND));
    (isInMemory && !exists ? inMemory : onDisk).push(name);
    if (!exists) continue;
    originals.set(name, engineName);
    const users = await docker.listContainers({ filters: { volume: [engineName] } });
    // Another run of ours only reads it.
    if (users.every(({ Labels }) => RUN_LABEL in Labels)) continue;
    logger.warn(`the volume ${engineName} is copied while a container uses it, so the copy may be torn`);
  }
  await createVolumes(engine, inMemory, IN_MEMORY);
  const bindCopies = new BindCopies(instancesOf(services), bindCopiesFolder(owner));
  return { originals, onDisk, inMemory, bindCopies };
}

async function createVolumes(
  { docker, owner }: RunEngine,
  names: readonly string[],
  DriverOpts?: typeof IN_MEMORY,
): Promise<void> {
  const settings = { Labels: labelsOf(owner), DriverOpts };
  await allEnded(
    names.map((name) => docker.createVolume({ Name: volumeCopyName(owner.id, name), ...settings })),
  );
}

export async function emptyMemoryVolumes(docker: Docker, proxy: string): Promise<void> {
  const command = ['node', '--eval', EMPTY_EACH_FOLDER, MEMORY_FOLDER];
  await outputIn(docker, proxy, command, 'cannot empty the volumes in memory');
}

/** Makes one round's volumes and copies. A container is slow to start, so a single one copies everything. */
export async function createData(
  engine: RunEngine,
  { originals, bindCopies, onDisk }: DataPlan,
): Promise<void> {
  const { owner } = engine;
  await createVolumes(engine, onDisk);

  const mounts = [...originals].flatMap(([key, original]): Docker.MountSettings[] => [
    { Type: 'volume', Source: original, Target: `/from/volumes/${key}`, ReadOnly: true },
    { Type: 'volume', Source: volumeCopyName(owner.id, key), Target: `/to/volumes/${key}` },
  ]);
  const binds = bindCopies.prepare();
  for (const { original, copy } of binds) {
    mounts.push({ Type: 'bind', Source: original, Target: `/from/binds/${basename(copy)}`, ReadOnly: true });
  }
  if (binds.length > 0) mounts.push({ Type: 'bind', Source: bindCopiesFolder(owner), Target: '/to/binds' });
  if (mounts.length > 0) await engine.runTool(['cp', '-a', '/from/.', '/to'], { Mounts: mounts });
}

/** `kept` names the volumes that stay. */
export async function removeData(engine: RunEngine, kept: readonly string[] = []): Promise<void> {
  const { docker, owner } = engine;
  const { Volumes } = await docker.listVolumes(engine.owned());
  // Older engines give null for an empty list.
  const volumes = (Volumes as typeof Volumes | null) ?? [];
  await Promise.all(
    volumes
      .filter(({ Name }) => !kept.some((key) => volumeCopyName(owner.id, key) === Name))
      .map(({ Name }) => docker.getVolume(Name).remove().catch(ignoreStatus(NOT_FOUND))),
  );
  if (!existsSync(bindCopiesFolder(owner))) return;
  const command = ['rm', '-rf', `/workspace/${basename(bindCopiesFolder(owner))}`];
  await engine.runTool(command, { Mounts: [{ Type: 'bind', Source: owner.folder, Target: '/workspace' }] });
}
