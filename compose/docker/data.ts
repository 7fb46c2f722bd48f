/** The volumes and bind mounts that a cluster runs on: copies of the user's, which are only ever mounted read-only. */
import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type Docker from 'dockerode';
import type { BindCopies } from '../bind-copies.ts';
import type { ComposeModel } from '../project.ts';
import type { Owner } from '../workspace.ts';
import { volumeCopyName } from './derive.ts';
import { ignoreStatus, NOT_FOUND } from './engine.ts';
import { runTool } from './exec.ts';
import { labelsOf, ownedBy } from './labels.ts';

export function bindCopiesFolder(owner: Owner): string {
  return join(owner.folder, 'binds');
}

function copying(Type: 'bind' | 'volume', from: string, to: string): Docker.MountSettings[] {
  return [
    { Type, Source: from, Target: '/from', ReadOnly: true },
    { Type, Source: to, Target: '/to' },
  ];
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

export async function createData(
  docker: Docker,
  owner: Owner,
  model: ComposeModel,
  bindCopies: BindCopies,
): Promise<void> {
  const originals = await existingVolumes(docker, model);
  for (const key of Object.keys(model.volumes ?? {})) {
    const copy = volumeCopyName(owner, key);
    await docker.createVolume({ Name: copy, Labels: labelsOf(owner) });
    const original = originals.get(key);
    if (original !== undefined) {
      await runTool(docker, owner, ['cp', '-a', '/from/.', '/to'], copying('volume', original, copy));
    }
  }
  for (const { original, copy } of bindCopies.prepare()) {
    await runTool(
      docker,
      owner,
      ['cp', '-a', '/from', `/to/${basename(copy)}`],
      copying('bind', original, dirname(copy)),
    );
  }
}

export async function removeData(docker: Docker, owner: Owner): Promise<void> {
  const { Volumes } = await docker.listVolumes(ownedBy(owner));
  // Older engines give null for an empty list.
  const volumes = (Volumes as typeof Volumes | null) ?? [];
  await Promise.all(
    volumes.map(({ Name }) => docker.getVolume(Name).remove().catch(ignoreStatus(NOT_FOUND))),
  );
  if (!existsSync(bindCopiesFolder(owner))) return;
  const command = ['rm', '-rf', `/workspace/${basename(bindCopiesFolder(owner))}`];
  await runTool(docker, owner, command, [{ Type: 'bind', Source: owner.folder, Target: '/workspace' }]);
}
