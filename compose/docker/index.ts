/** The runtime on a real engine: Compose resolves and starts a derived file, and dockerode does the rest. */
import { writeFileSync } from 'node:fs';
import type Docker from 'dockerode';
import { EnvironmentError } from '../../model/errors.ts';
import { BindCopies } from '../bind-copies.ts';
import { servicesOf } from '../cluster.ts';
import type { Cluster, Member } from '../cluster.ts';
import { withMonitorAddress } from '../monitor-address.ts';
import { ProgramFailed } from '../programs.ts';
import type { Runtime, Testbed, TestbedOptions } from '../runtime.ts';
import { findCompose } from './compose-cli.ts';
import type { ComposeCli } from './compose-cli.ts';
import { bindCopiesFolder, createMemoryVolumes, existingVolumes } from './data.ts';
import { anchorOf, deriveModel, PROXY_SERVICE } from './derive.ts';
import { connectToEngine } from './engine.ts';
import { openFaultMakers } from './fault-makers.ts';
import { ensureToolsImage, imagesToBuild } from './image.ts';
import { interpose } from './interpose.ts';
import { RUN_LABEL } from './labels.ts';
import { loadWithCompose } from './load.ts';
import { checkSupported, whyOnlyOne } from './support.ts';
import { sweep } from './sweep.ts';
import { DockerTestbed } from './testbed.ts';

export async function openDockerRuntime(): Promise<Runtime> {
  const docker = await connectToEngine();
  const compose = await findCompose();
  return {
    name: 'docker',
    load: (files) => loadWithCompose(files, compose),
    check: checkSupported,
    whyOnlyOne,
    prepare: (cluster, options) => prepare(docker, compose, cluster, options),
  };
}

async function prepare(
  docker: Docker,
  compose: ComposeCli,
  cluster: Cluster,
  options: TestbedOptions,
): Promise<Testbed> {
  const { workspace, publishesPorts, logger, signal } = options;
  const { owner } = workspace;
  const { model } = cluster.project;
  workspace.onRelease(() => sweep(docker, owner));
  await ensureToolsImage(docker, options);
  const originals = await existingVolumes(docker, model);
  for (const volume of originals.values()) {
    const users = await docker.listContainers({ filters: { volume: [volume] } });
    // Another run of ours only reads it.
    if (users.some(({ Labels }) => !(RUN_LABEL in Labels))) {
      logger.warn(`the volume ${volume} is copied while a container uses it, so the copy may be torn`);
    }
  }

  const bindCopies = new BindCopies(servicesOf(cluster), bindCopiesFolder(owner));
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
    imagesToBuild: await imagesToBuild(docker, model),
  };
  const writeDerived = (members: readonly Member[]): void => {
    const derived = deriveModel({ ...derivation, cluster: { ...cluster, members } });
    writeFileSync(
      file,
      JSON.stringify(derived, null, 2).replaceAll('$', () => '$$'),
    );
  };
  writeDerived(cluster.members);
  const up = async (services: readonly string[], stop: AbortSignal): Promise<void> => {
    await compose(['--file', file, '--project-name', owner.id, 'up', '--detach', ...services], stop).catch(
      (error: unknown) => {
        throw error instanceof ProgramFailed ? explain(error.complaint) : error;
      },
    );
  };

  // The anchors start first, so that the rules are in place before any member's first packet.
  await up([PROXY_SERVICE, ...cluster.members.map(({ name }) => anchorOf(name))], signal);
  const { wiring, agent, nft, proxy } = await interpose(docker, cluster, options);
  // Only now is the proxy's address known. The anchors stay as they are, so Compose leaves them running.
  writeDerived(cluster.members.map((member) => withMonitorAddress(member, wiring.links)));
  const faultMakers = await openFaultMakers(docker, cluster, wiring, options);
  return new DockerTestbed(wiring, agent, faultMakers, { docker, owner, cluster, data, proxy, up, nft });
}

/** Compose reports its progress before the cause. */
function explain(complaint: string): EnvironmentError {
  const cause = complaint.split('\n').at(-1) ?? complaint;
  const hint = /pool overlaps/i.test(cause)
    ? '\nThe file fixes a subnet that is in use on this engine. Run such clusters one at a time, or use --runtime local.'
    : '';
  return new EnvironmentError(`Compose could not start the cluster: ${cause}${hint}`);
}
