/** The paths on this machine that a loaded project gives to its services, or builds them from. */
import { isAbsolute, posix, resolve } from 'node:path';
import { at, textsIn, valuesOf } from '../../model/parsing/yaml-data.ts';
import { isMapping } from '../file/merge.ts';
import type { Project } from '../project.ts';

interface HostPath {
  readonly path: string;
  readonly kind: 'mount' | 'build' | 'config' | 'secret' | 'plugin' | 'proto';
  /** Writes another path in its place. */
  readonly set: (path: string) => void;
}

export function hostPathsOf({ model, settings, folder }: Project): HostPath[] {
  const paths: HostPath[] = [];
  const add = (kind: HostPath['kind'], holder: unknown, key: string, from = folder): void => {
    if (!isMapping(holder) || typeof holder[key] !== 'string') return;
    paths.push({ kind, path: resolve(from, holder[key]), set: (path) => (holder[key] = path) });
  };
  for (const { volumes = [], build } of Object.values(model.services)) {
    for (const mount of volumes) if (mount.type === 'bind' && mount.source) add('mount', mount, 'source');
    // Compose has made the context absolute, unless it is a URL.
    const [context = ''] = textsIn(at(build, 'context'));
    if (!isAbsolute(context)) continue;
    add('build', build, 'context');
    add('build', build, 'dockerfile', context);
  }
  for (const config of valuesOf(model.configs)) add('config', config, 'file');
  for (const secret of valuesOf(model.secrets)) add('secret', secret, 'file');
  add('plugin', settings, 'plugin');
  settings.grpc?.proto.forEach((written, place, all) => {
    paths.push({ kind: 'proto', path: resolve(folder, written), set: (path) => (all[place] = path) });
  });
  return paths;
}

/** The bind-mounted files that a variable such as `ETCD_ROOT_PASSWORD_FILE` names, whatever they are called. */
export function passwordFilesOf({ model, folder }: Project): string[] {
  return Object.values(model.services).flatMap(({ environment = {}, volumes = [], working_dir = '/' }) =>
    Object.entries(environment).flatMap(([name, path]) => {
      if (!name.endsWith('PASSWORD_FILE') || !path) return [];
      return volumes.flatMap(({ type, source, target }) => {
        const below = posix.relative(posix.resolve('/', target), posix.resolve('/', working_dir, path));
        return type === 'bind' && source && !below.startsWith('..') ? resolve(folder, source, below) : [];
      });
    }),
  );
}
