import { readdirSync, statSync } from 'node:fs';
import { join, posix, resolve } from 'node:path';
import type { Located, Mount } from '../../deployment/service.ts';
import { at, textsIn, valuesOf } from '../../model/parsing/yaml-data.ts';
import type { Path } from '../../model/parsing/yaml-file.ts';
import { isMapping } from '../file/merge.ts';
import type { ComposeService } from '../file/schema.ts';
import type { Project } from '../project.ts';
import { readUserFile } from '../read-file.ts';

const LARGEST_CONFIGURATION_BYTES = 1024 * 1024;

/** A config may have its text in the Compose file. */
type SourcedMount = Mount & { readonly content?: string };

/** The service's `volumes`, `tmpfs` and `configs`, as one list. `locate` finds a key of the service. */
export function mountsOf(
  { volumes = [], tmpfs = [], configs }: ComposeService,
  { model, folder }: Project,
  locate: (...path: Path) => Located,
): SourcedMount[] {
  const configMount = (written: unknown): SourcedMount => {
    const [name = ''] = textsIn(at(written, 'source') ?? written);
    const [target = name] = textsIn(at(written, 'target'));
    const [file] = textsIn(at(model.configs, name, 'file'));
    const [content] = textsIn(at(model.configs, name, 'content'));
    return {
      type: 'config',
      source: file && resolve(folder, file),
      content,
      target: posix.resolve('/', target),
      isReadOnly: true,
      written: isMapping(written) ? written : { source: name },
      ...locate('configs'),
    };
  };
  return [
    ...volumes.map((written, index) => {
      const { type, source, target, read_only: isReadOnly, bind } = written;
      const isRelabelled = bind?.selinux !== undefined;
      return { type, source, target, isReadOnly, isRelabelled, written, ...locate('volumes', index) };
    }),
    ...tmpfs.map((written) => ({
      type: 'tmpfs',
      target: written.replace(/:.*/, ''),
      written,
      ...locate('tmpfs'),
    })),
    ...valuesOf(configs).map(configMount),
  ];
}

/** The files that bind mounts and configs put at a path. Secrets are left alone, and a volume needs a container to be read. */
export function mountedFiles(mounts: readonly SourcedMount[], wanted: string): Map<string, string> {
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
  const readable = mounts.filter(({ type }) => type === 'bind' || type === 'config');
  for (const { source, content, ...mount } of readable.sort((a, b) => a.target.length - b.target.length)) {
    const target = posix.resolve('/', mount.target);
    const below = posix.relative(target, wanted);
    const inside = posix.dirname(target) === wanted ? target : below.startsWith('..') ? undefined : wanted;
    if (inside === undefined) continue;
    if (source !== undefined) add(inside, join(source, posix.relative(target, inside)));
    else if (content !== undefined && inside === target) files.set(inside, content);
  }
  return new Map([...files].sort(([a], [b]) => (a < b ? -1 : 1)));
}
