/** The paths on this machine that a loaded project gives to its services, or builds them from. */
import { isAbsolute, resolve } from 'node:path';
import { at, mapValues } from '../../model/parsing/yaml-data.ts';
import { isMapping } from '../file/merge.ts';
import type { ComposeService } from '../file/schema.ts';
import type { Project } from '../project.ts';

export type HostPathKind = 'mount' | 'build' | 'config' | 'secret' | 'plugin';

type Replace = (path: string, kind: HostPathKind) => string;

export function hostPathsOf(project: Project): { path: string; kind: HostPathKind }[] {
  const paths: { path: string; kind: HostPathKind }[] = [];
  mapHostPaths(project, (path, kind) => (paths.push({ path, kind }), path));
  return paths;
}

export function mapHostPaths(project: Project, replace: Replace): Project {
  const { model, settings, folder } = project;
  const definitions = (section: string, kind: HostPathKind): object => {
    const named = model[section];
    if (!isMapping(named)) return {};
    const replaced = mapValues(named, (definition) =>
      isMapping(definition) && typeof definition.file === 'string'
        ? { ...definition, file: replace(resolve(folder, definition.file), kind) }
        : definition,
    );
    return { [section]: replaced };
  };
  return {
    ...project,
    model: {
      ...model,
      services: mapValues(model.services, (service) => ({
        ...service,
        ...mounts(service, replace),
        ...build(service, replace),
      })),
      ...definitions('configs', 'config'),
      ...definitions('secrets', 'secret'),
    },
    settings: {
      ...settings,
      ...(settings.plugin !== undefined && { plugin: replace(resolve(folder, settings.plugin), 'plugin') }),
    },
  };
}

function mounts({ volumes }: ComposeService, replace: Replace): ComposeService {
  if (!volumes) return {};
  return {
    volumes: volumes.map((mount) =>
      mount.type === 'bind' && mount.source ? { ...mount, source: replace(mount.source, 'mount') } : mount,
    ),
  };
}

/** Compose has made the context absolute, unless it is a URL. */
function build({ build }: ComposeService, replace: Replace): ComposeService {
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
