import type { ComposeModel, Service } from '../project.ts';

/** One container of a service. */
export interface Instance {
  /** The service's name, with `-N` added where it has replicas. Sequences and traces use this name. */
  readonly name: string;
  readonly serviceName: string;
  readonly service: Service;
  /** The names that it answers to on each of its networks under plain Compose. */
  readonly namesByNetwork: ReadonlyMap<string, readonly string[]>;
}

export function instancesOf(model: ComposeModel): Instance[] {
  const links = Object.values(model.services).flatMap(
    (service) => service.links?.map((link) => link.split(':')) ?? [],
  );
  return Object.entries(model.services).flatMap(([serviceName, service]) => {
    const count = service.deploy?.replicas ?? service.scale ?? 1;
    const linkAliases = links.flatMap(([target, alias]) =>
      target === serviceName && alias !== undefined ? [alias] : [],
    );
    return Array.from({ length: count }, (_, index): Instance => {
      const containerName = service.container_name ?? `${model.name}-${serviceName}-${index + 1}`;
      const everywhere = [
        serviceName,
        containerName,
        ...linkAliases,
        ...(service.hostname ? [service.hostname] : []),
      ];
      const names = Object.entries(service.networks ?? {}).map(
        ([network, attachment]) =>
          [network, [...new Set([...everywhere, ...(attachment?.aliases ?? [])])]] as const,
      );
      const name = count === 1 ? serviceName : `${serviceName}-${index + 1}`;
      return { name, serviceName, service, namesByNetwork: new Map(names) };
    });
  });
}

export function environmentOf({ environment = {} }: Service): Record<string, string> {
  return Object.fromEntries(
    Object.entries(environment).filter((entry): entry is [string, string] => entry[1] !== null),
  );
}

export function commandLineOf({ entrypoint, command }: Service): string[] {
  return [...(entrypoint ?? []), ...(command ?? [])];
}
