import { readdirSync, statSync } from 'node:fs';
import { join, posix } from 'node:path';
import type { ComposeModel, Service } from '../project.ts';
import { readUserFile } from '../read-file.ts';

const LARGEST_CONFIGURATION_BYTES = 1024 * 1024;

/** Something that a service is given at a path: a file or folder of the user's, or text from the Compose file. */
interface Supply {
  readonly target: string;
  readonly source?: string;
  readonly content?: string;
}

export type Grant = string | { readonly source: string; readonly target?: string };
type Definitions = Readonly<
  Record<string, { readonly file?: string; readonly content?: string } | undefined>
>;

export function configTargetOf(grant: Grant): string {
  return posix.resolve('/', typeof grant === 'string' ? grant : (grant.target ?? grant.source));
}

/** Bind mounts and `configs`. Secrets are left alone, and volumes can only be read once a container runs. */
function suppliesOf(service: Service, model: ComposeModel): Supply[] {
  const configs = ((service.configs ?? []) as readonly Grant[]).map((grant) => {
    const source = typeof grant === 'string' ? grant : grant.source;
    const definition = (model.configs as Definitions | undefined)?.[source];
    return { target: configTargetOf(grant), source: definition?.file, content: definition?.content };
  });
  return [...(service.volumes ?? []).filter(({ type }) => type === 'bind'), ...configs];
}

/** The files that a service finds at a path, as far as the Compose file supplies them. */
export function mountedFiles(service: Service, model: ComposeModel, path: string): Map<string, string> {
  const wanted = posix.resolve(service.working_dir ?? '/', path);
  const files = new Map<string, string>();
  const add = (inside: string, outside: string): void => {
    const stats = statSync(outside, { throwIfNoEntry: false });
    if (stats?.isFile() && stats.size <= LARGEST_CONFIGURATION_BYTES) {
      files.set(inside, readUserFile(outside));
    }
    if (stats?.isDirectory() && inside === wanted) {
      for (const name of readdirSync(outside)) add(posix.join(inside, name), join(outside, name));
    }
  };
  for (const supply of suppliesOf(service, model).sort((a, b) => a.target.length - b.target.length)) {
    const { source, content } = supply;
    const target = posix.resolve('/', supply.target);
    const below = posix.relative(target, wanted);
    const inside = posix.dirname(target) === wanted ? target : below.startsWith('..') ? undefined : wanted;
    if (inside === undefined) continue;
    if (source !== undefined) add(inside, join(source, posix.relative(target, inside)));
    else if (content !== undefined && inside === target) files.set(inside, content);
  }
  return new Map([...files].sort(([a], [b]) => (a < b ? -1 : 1)));
}
