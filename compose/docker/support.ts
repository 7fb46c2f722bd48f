/** What cannot run on Docker without reaching out of the run, to the user's own containers or network. */
import type Docker from 'dockerode';
import type { Logger } from 'pino';
import type { Cast, Cluster } from '../cluster.ts';
import type { Project } from '../project.ts';
import { anchorOf, PROXY_SERVICE } from './derive.ts';
import { ignoreStatus, NOT_FOUND } from './engine.ts';

export function checkSupported({ project, members }: Cast): void {
  const { services, networks = {} } = project.model;
  const ours = [PROXY_SERVICE, ...members.map(({ name }) => anchorOf(name))];
  for (const [name, service] of Object.entries(services)) {
    const refuse = (cause: string, ...path: string[]): never => {
      throw project.error(['services', name, ...path], cause);
    };
    if (ours.includes(name)) refuse(`conan-proxy needs the service name "${name}" for itself`);
    if (service.volumes_from?.some((source) => source.startsWith('container:'))) {
      refuse('the volumes of an outside container cannot be swapped for copies', 'volumes_from');
    }
    if (/^(host$|container:)/.test(service.network_mode ?? '')) {
      const remedy = 'leave it out with an override that gives it "profiles: [never]"';
      refuse(
        `${name} would run outside the cluster's network, where it could reach your own cluster; ${remedy}`,
        'network_mode',
      );
    }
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
