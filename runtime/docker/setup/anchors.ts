/** Gets the engine ready to run a project apart from the user's own containers and data. */
import { writeFileSync } from 'node:fs';
import type Docker from 'dockerode';
import { unlessAborted } from '../../../model/abort.ts';
import { EnvironmentError } from '../../../model/errors.ts';
import { BindCopies } from '../../data/bind-copies.ts';
import { servicesOf } from '../../../compose/cluster/detect.ts';
import type { ServiceSet, Member } from '../../../compose/cluster/detect.ts';
import { ProgramFailed } from '../../host/programs.ts';
import type { StageOptions } from '../../runtime.ts';
import type { ComposeCli } from '../engine/compose-cli.ts';
import { bindCopiesFolder, createMemoryVolumes, existingVolumes } from './data.ts';
import type { DataPlan } from './data.ts';
import { anchoredIn, anchorOf, deriveModel, PROXY_SERVICE } from './derive.ts';
import { resolveDestinations } from './destinations.ts';
import { raiseFence } from './fence.ts';
import { ensureToolsImage, presentImages, toolsPlatform } from './image.ts';
import { RUN_LABEL } from '../engine/labels.ts';
import { checkSharesFiles } from './support.ts';
import { sweep } from '../engine/sweep.ts';

export interface AnchoredProject {
  readonly data: DataPlan;
  /** Writes the derived file again, with these in place of the members. */
  readonly rewrite: (members: readonly Member[]) => void;
  /** Has Compose start the user's services. */
  readonly up: (signal: AbortSignal) => Promise<void>;
}

/** Starts the anchors and the proxy, and fences them in before any service has sent a packet. */
export async function setStage(
  docker: Docker,
  compose: ComposeCli,
  services: ServiceSet,
  options: StageOptions,
): Promise<AnchoredProject> {
  const { workspace, publishesPorts, logger } = options;
  const { owner } = workspace;
  const { model } = services.project;
  workspace.onRelease(() => sweep(docker, owner, logger));
  await ensureToolsImage(docker, options);
  await checkSharesFiles(docker, owner, services);
  const originals = await existingVolumes(docker, model);
  for (const volume of originals.values()) {
    const users = await docker.listContainers({ filters: { volume: [volume] } });
    // Another run of ours only reads it.
    if (users.some(({ Labels }) => !(RUN_LABEL in Labels))) {
      logger.warn(`the volume ${volume} is copied while a container uses it, so the copy may be torn`);
    }
  }

  const bindCopies = new BindCopies(servicesOf(services), bindCopiesFolder(owner));
  const inMemory = Object.keys(model.volumes ?? {}).filter(
    (key) => options.isInMemory && !originals.has(key),
  );
  const data = { model, originals, bindCopies, inMemory };
  await createMemoryVolumes(docker, owner, data);
  const file = workspace.path('compose.json');
  const derivation = {
    owner,
    bindCopies,
    inMemory,
    publishesPorts,
    destinations: await resolveDestinations(docker, owner, services.project),
    toolsPlatform: await toolsPlatform(docker),
    presentImages: await presentImages(docker, model),
  };
  const rewrite: AnchoredProject['rewrite'] = (members) => {
    const derived = deriveModel({ ...derivation, cluster: { ...services, members } });
    writeFileSync(
      file,
      JSON.stringify(derived, null, 2).replaceAll('$', () => '$$'),
    );
  };
  // Compose looks in the project's folder for the `.env` that `secrets` and `configs` may take their values from.
  const project = [
    '--file',
    file,
    '--project-name',
    owner.id,
    '--project-directory',
    services.project.folder,
  ];
  const up = async (signal: AbortSignal, services: readonly string[] = []): Promise<void> => {
    // An anchor that was made anew, as when another run has just rebuilt its image, would have no rules.
    await compose([...project, 'up', '--detach', '--no-recreate', ...services], signal).catch(
      (error: unknown) => {
        throw error instanceof ProgramFailed ? explain(error.complaint) : error;
      },
    );
  };
  rewrite(services.members);
  const anchors = anchoredIn(services).map(({ name }) => anchorOf(name));
  if (anchors.length > 0) {
    await up(options.signal, services.members.length > 0 ? [PROXY_SERVICE, ...anchors] : anchors);
  }
  await unlessAborted(raiseFence(docker, owner, derivation.destinations), options.signal);
  return { data, rewrite, up };
}

/** Compose reports its progress before the cause. */
function explain(complaint: string): EnvironmentError {
  const cause = complaint.split('\n').at(-1) ?? complaint;
  const hint = /pool overlaps/i.test(cause)
    ? '\nThe file fixes a subnet that is in use on this engine. Run such clusters one at a time, or use --runtime local.'
    : '';
  return new EnvironmentError(`Compose could not start the cluster: ${cause}${hint}`);
}
