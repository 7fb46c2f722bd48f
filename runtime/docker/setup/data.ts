/** The volumes and bind mounts that a cluster runs on: copies of the user's, which are only ever mounted read-only. */
import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import type Docker from 'dockerode';
import { allEnded } from '../../../model/abort.ts';
import { EnvironmentError } from '../../../model/errors.ts';
import type { BindCopies } from '../../data/bind-copies.ts';
import type { ComposeModel } from '../../../compose/project.ts';
import type { Owner } from '../../host/workspace.ts';
import { MEMORY_FOLDER, volumeCopyName } from './derive.ts';
import { ignoreStatus, NOT_FOUND } from '../engine/engine.ts';
import { execIn, runTool } from '../engine/exec.ts';
import { labelsOf, ownedBy } from '../engine/labels.ts';

const IN_MEMORY = { type: 'tmpfs', device: 'tmpfs', o: 'mode=755' };

/** The tools image has no shell, and `rm` cannot spare a mount point. */
const EMPTY_EACH_FOLDER = `
  const { readdirSync, rmSync } = require('node:fs');
  const within = (folder) => readdirSync(folder).map((name) => folder + '/' + name);
  for (const path of within(process.argv[1]).flatMap(within)) rmSync(path, { recursive: true });`;

export function bindCopiesFolder(owner: Owner): string {
  return join(owner.folder, 'binds');
}

/** The user's volumes that exist, by their key in the file. */
export async function existingVolumes(docker: Docker, model: ComposeModel): Promise<Map<string, string>> {
  const existing = new Map<string, string>();
  for (const [key, volume] of Object.entries(model.volumes ?? {})) {
    const name = volume?.name ?? key;
    if (await docker.getVolume(name).inspect().catch(ignoreStatus(NOT_FOUND))) existing.set(key, name);
  }
  return existing;
}

export interface DataPlan {
  readonly model: ComposeModel;
  readonly originals: ReadonlyMap<string, string>;
  readonly bindCopies: BindCopies;
  /** The keys of the volumes that lie in memory. They last for the whole command, and are emptied after each round. */
  readonly inMemory: readonly string[];
}

export async function createMemoryVolumes(
  docker: Docker,
  owner: Owner,
  { inMemory }: DataPlan,
): Promise<void> {
  for (const key of inMemory) {
    await docker.createVolume({
      Name: volumeCopyName(owner, key),
      Labels: labelsOf(owner),
      DriverOpts: IN_MEMORY,
    });
  }
}

export async function emptyMemoryVolumes(docker: Docker, proxy: string): Promise<void> {
  const lines: string[] = [];
  const command = ['node', '--eval', EMPTY_EACH_FOLDER, MEMORY_FOLDER];
  const status = await execIn(
    docker,
    proxy,
    command,
    (line) => lines.push(line),
    new AbortController().signal,
  );
  if (status !== 0) throw new EnvironmentError(`cannot empty the volumes in memory: ${lines.join('\n')}`);
}

/** A container takes long to start, so one makes all the copies. */
export async function createData(docker: Docker, owner: Owner, plan: DataPlan): Promise<void> {
  const { model, originals, bindCopies, inMemory } = plan;
  const onDisk = Object.keys(model.volumes ?? {}).filter((key) => !inMemory.includes(key));
  await allEnded(
    onDisk.map((key) => docker.createVolume({ Name: volumeCopyName(owner, key), Labels: labelsOf(owner) })),
  );

  const mounts = [...originals].flatMap(([key, original]): Docker.MountSettings[] => [
    { Type: 'volume', Source: original, Target: `/from/volumes/${key}`, ReadOnly: true },
    { Type: 'volume', Source: volumeCopyName(owner, key), Target: `/to/volumes/${key}` },
  ]);
  const binds = bindCopies.prepare();
  for (const { original, copy } of binds) {
    mounts.push({ Type: 'bind', Source: original, Target: `/from/binds/${basename(copy)}`, ReadOnly: true });
  }
  if (binds.length > 0) mounts.push({ Type: 'bind', Source: bindCopiesFolder(owner), Target: '/to/binds' });
  if (mounts.length > 0) await runTool(docker, owner, ['cp', '-a', '/from/.', '/to'], { Mounts: mounts });
}

/** `kept` has the keys of volumes that stay. */
export async function removeData(docker: Docker, owner: Owner, kept: readonly string[] = []): Promise<void> {
  const { Volumes } = await docker.listVolumes(ownedBy(owner));
  // Older engines give null for an empty list.
  const volumes = (Volumes as typeof Volumes | null) ?? [];
  await Promise.all(
    volumes
      .filter(({ Name }) => !kept.some((key) => volumeCopyName(owner, key) === Name))
      .map(({ Name }) => docker.getVolume(Name).remove().catch(ignoreStatus(NOT_FOUND))),
  );
  if (!existsSync(bindCopiesFolder(owner))) return;
  const command = ['rm', '-rf', `/workspace/${basename(bindCopiesFolder(owner))}`];
  await runTool(docker, owner, command, {
    Mounts: [{ Type: 'bind', Source: owner.folder, Target: '/workspace' }],
  });
}
