/** The paths on this machine that a loaded project gives to its services, or builds them from. */
import { isAbsolute, resolve } from 'node:path';
import { at } from '../../model/parsing/yaml-data.ts';
import { isMapping } from '../file/merge.ts';
import type { Project, Service } from '../project.ts';

export type SupplyKind = 'mount' | 'build' | 'config' | 'secret' | 'plugin';

type Replace = (path: string, kind: SupplyKind) => string;

export function suppliesOf(project: Project): { path: string; kind: SupplyKind }[] {
  const supplies: { path: string; kind: SupplyKind }[] = [];
  mapSupplies(project, (path, kind) => (supplies.push({ path, kind }), path));
  return supplies;
}

export function mapSupplies(project: Project, replace: Replace): Project {
  const { model, settings, folder } = project;
  const definitions = (section: string, kind: SupplyKind): object => {
    const named = model[section];
    if (!isMapping(named)) return {};
    const entries = Object.entries(named).map(([name, definition]) =>
      isMapping(definition) && typeof definition.file === 'string'
        ? [name, { ...definition, file: replace(resolve(folder, definition.file), kind) }]
        : [name, definition],
    );
    return { [section]: Object.fromEntries(entries) as unknown };
  };
  const services = Object.entries(model.services).map(
    ([name, service]) =>
      [name, { ...service, ...mounts(service, replace), ...build(service, replace) }] as const,
  );
  return {
    ...project,
    model: {
      ...model,
      services: Object.fromEntries(services),
      ...definitions('configs', 'config'),
      ...definitions('secrets', 'secret'),
    },
    settings: {
      ...settings,
      ...(settings.plugin !== undefined && { plugin: replace(resolve(folder, settings.plugin), 'plugin') }),
    },
  };
}

function mounts({ volumes }: Service, replace: Replace): Service {
  if (!volumes) return {};
  return {
    volumes: volumes.map((mount) =>
      mount.type === 'bind' && mount.source ? { ...mount, source: replace(mount.source, 'mount') } : mount,
    ),
  };
}

/** Compose has made the context absolute, unless it is a URL. */
function build({ build }: Service, replace: Replace): Service {
  const [context, dockerfile] = [at(build, 'context'), at(build, 'dockerfile')];
  if (!isMapping(build) || typeof context !== 'string' || !isAbsolute(context)) return {};
  return {
    build: {
      ...build,
      context: replace(context, 'build'),
      ...(typeof dockerfile === 'string' && { dockerfile: replace(resolve(context, dockerfile), 'build') }),
    },
  };
}
