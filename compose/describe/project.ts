/** Turns a Compose project into the description that the rest of the program works from. */
import { resolve } from 'node:path';
import type { Deployment } from '../../deployment/deployment.ts';
import type { Instance, Network, Service } from '../../deployment/service.ts';
import { messageOf } from '../../model/errors.ts';
import type { PluginSource } from '../../targets/plugin.ts';
import { deriveFile } from '../derive.ts';
import type { ComposeService } from '../file/schema.ts';
import { readPlugin } from '../plugin-file.ts';
import type { ComposeModel, Project } from '../project.ts';
import { describeGrpc } from './grpc.ts';
import { describeService } from './service.ts';

export function describeProject(project: Project): Deployment {
  const { model, folder, settings } = project;
  const networks = Object.keys(model.networks ?? {}).map((name) => describeNetwork(name, project));
  const described = Object.entries(model.services).map(([name, written]) => {
    const service = describeService(name, written, networks, project);
    return { service, instances: replicasOf(service, written, model) };
  });
  return {
    folder,
    services: described.map(({ service }) => service),
    instances: described.flatMap(({ instances }) => instances),
    networks,
    volumes: Object.entries(model.volumes ?? {}).map(([name, volume]) => ({
      name,
      engineName: volume?.name ?? name,
    })),
    settings,
    plugin: settings.plugin === undefined ? undefined : pluginOf(resolve(folder, settings.plugin), project),
    grpc: settings.grpc && describeGrpc(settings.grpc, project),
    error: (cause) => project.error(['services'], cause),
    settingError: (path, cause) => project.error(['x-conan', ...path], cause),
    toComposeFile: (plan) => deriveFile(model, plan),
  };
}

function describeNetwork(name: string, { model, error }: Project): Network {
  const written = model.networks?.[name] ?? {};
  const { name: engineName = name, external, driver, enable_ipv6 = false, ipam } = written;
  const pools = ipam?.config ?? [];
  const fixed = Object.values(model.services).flatMap(({ networks }) => networks?.[name]?.ipv4_address ?? []);
  const keys = { driver: 'driver', hasIpv6: 'enable_ipv6' };
  return {
    name,
    externalName: external ? engineName : undefined,
    driver,
    hasIpv6: enable_ipv6,
    subnets: pools.flatMap(({ subnet }) => subnet ?? []),
    reservedAddresses: [...pools.flatMap(({ gateway }) => gateway ?? []), ...fixed],
    error: (cause, field) => error(['networks', name, ...(field ? [keys[field]] : [])], cause),
  };
}

/** Each has the names that Compose would give it. */
function replicasOf(service: Service, written: ComposeService, model: ComposeModel): Instance[] {
  const linkAliases = Object.values(model.services)
    .flatMap(({ links = [] }) => links.map((link) => link.split(':')))
    .flatMap(([target, alias]) => (target === service.name ? (alias ?? []) : []));
  const count = written.deploy?.replicas ?? written.scale ?? 1;
  return Array.from({ length: count }, (_, index): Instance => {
    const numbered = `${service.name}-${index + 1}`;
    const containerName = written.container_name ?? `${model.name}-${numbered}`;
    const everywhere = [service.name, containerName, linkAliases, service.hostname ?? []].flat();
    const names = Object.entries(written.networks ?? {}).map(
      ([network, attachment]) =>
        [network, [...new Set([...everywhere, ...(attachment?.aliases ?? [])])]] as const,
    );
    return { name: count === 1 ? service.name : numbered, service, namesByNetwork: new Map(names) };
  });
}

function pluginOf(path: string, { error }: Project): PluginSource {
  try {
    return readPlugin(path);
  } catch (failure) {
    throw error(['x-conan', 'plugin'], messageOf(failure));
  }
}
