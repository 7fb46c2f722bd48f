/** What cannot run on Docker without reaching out of the run, to the user's own containers or network. */
import type Docker from 'dockerode';
import type { Logger } from 'pino';
import { EnvironmentError } from '../../../model/errors.ts';
import type { ServiceSet, Cluster } from '../../../compose/cluster/detect.ts';
import { checkConfined } from '../../../compose/confinement.ts';
import { lastingMounts } from '../../../compose/mounts.ts';
import type { Project } from '../../../compose/project.ts';
import type { Owner } from '../../host/workspace.ts';
import { anchoredIn, anchorOf, PROXY_SERVICE } from './derive.ts';
import { BAD_REQUEST, ignoreStatus, NOT_FOUND, socketOf } from '../engine/engine.ts';
import { runTool } from '../engine/exec.ts';

export function checkSupported(serviceSet: ServiceSet): void {
  const { project } = serviceSet;
  checkConfined(project);
  const { services, networks = {} } = project.model;
  const ours = [PROXY_SERVICE, ...anchoredIn(serviceSet).map(({ name }) => anchorOf(name))];
  for (const [name, service] of Object.entries(services)) {
    const refuse = (cause: string, ...path: string[]): never => {
      throw project.error(['services', name, ...path], cause);
    };
    if (ours.includes(name)) refuse(`conan-proxy needs the service name "${name}" for itself`);
    for (const [network, attachment] of Object.entries(service.networks ?? {})) {
      if (attachment?.ipv4_address && networks[network]?.external) {
        refuse(
          `the external network ${network} is swapped for one of the run's own, which cannot have its addresses`,
          'networks',
          network,
        );
      }
    }
  }
  for (const [name, network] of Object.entries(networks)) {
    if (network?.ipam?.config?.length && /^(macvlan|ipvlan)$/.test(network.driver ?? '')) {
      const cause = `a ${network.driver ?? ''} network has the subnet of a real one, and a copy of it would take over that route; use --runtime local`;
      throw project.error(['networks', name, 'driver'], cause);
    }
  }
}

/** An engine on another machine would mount that machine's files under the same paths, and could not see our copies. */
export async function checkSharesFiles(docker: Docker, owner: Owner, serviceSet: ServiceSet): Promise<void> {
  const mounts = [
    ...serviceSet.members.flatMap(({ service }) => lastingMounts(service, () => owner.folder)),
    ...serviceSet.others.flatMap(({ service }) => service.volumes ?? []),
  ];
  if (socketOf(docker) !== undefined || !mounts.some(({ type }) => type === 'bind')) return;
  const output = await runTool(docker, owner, ['sleep', '0'], {
    Mounts: [{ Type: 'bind', Source: owner.folder, Target: '/workspace', ReadOnly: true }],
  }).catch(ignoreStatus(BAD_REQUEST));
  if (output !== undefined) return;
  throw new EnvironmentError(
    `the Docker engine does not see this machine's folder ${owner.folder}, which bind mounts and a member's tmpfs need. To mend this: run conan-proxy on the engine's machine, or use volumes`,
  );
}

export async function warnOfMissingNetworks(docker: Docker, project: Project, logger: Logger): Promise<void> {
  for (const [key, network] of Object.entries(project.model.networks ?? {})) {
    const name = network?.name ?? key;
    if (!network?.external || (await docker.getNetwork(name).inspect().catch(ignoreStatus(NOT_FOUND)))) {
      continue;
    }
    const cause = `the external network ${name} does not exist, so Compose could not start this file; the run makes its own`;
    logger.warn(project.error(['networks', key], cause).message);
  }
}

/** Names become aliases and rounds publish no ports, so only addresses can collide. */
export function whyOnlyOne({ project }: Cluster): string | undefined {
  const [name] =
    Object.entries(project.model.networks ?? {}).find(([, network]) =>
      network?.ipam?.config?.some(({ subnet }) => subnet !== undefined),
    ) ?? [];
  return (
    name &&
    `the network ${name} has a fixed subnet, which can exist only once on an engine; --runtime local has no such limit`
  );
}
