/** Lays Compose files over each other, with what they take from other files by `extends` and `include`. */
import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { unknownName } from '../../model/parsing/names.ts';
import { mapValues } from '../../model/parsing/yaml-data.ts';
import { YamlFile, type Path } from '../../model/parsing/yaml-file.ts';
import { readUserFile } from '../read-file.ts';
import { parseEnvFile } from './env-file.ts';
import { fillIn, type Variables } from './interpolate.ts';
import { isMapping, merge, MERGE_TAGS, withoutPath } from './merge.ts';
import { composeFileSchema, type Inclusion, type WrittenFile, type WrittenService } from './schema.ts';

export interface Scope {
  /** Where relative paths start. */
  readonly folder: string;
  readonly variables: Variables;
  /** Told of each further file that is read. */
  readonly onFile: (file: YamlFile) => void;
  /** The files and services that led here, by which a cycle is found. */
  readonly chain: readonly string[];
}

export function readComposeFile(path: string): YamlFile {
  return new YamlFile(path, readUserFile(path), MERGE_TAGS);
}

/** Where a project's relative paths start. */
export function folderOf(paths: readonly string[]): string {
  return dirname(resolve(paths[0] ?? '.'));
}

export function readLayers(files: readonly YamlFile[], scope: Scope): WrittenFile {
  let merged: unknown = {};
  for (const file of files) {
    const { include = [], ...written } = readLayer(file, scope);
    const services = mapValues(written.services ?? {}, (_, name) => extended(file, written, name, scope));
    const included = include.map((inclusion, index) =>
      readIncluded(inclusion, file, ['include', index], scope),
    );
    const below = included.reduce((all, each) => merge(all, each), merged);
    merged = merge(replacedBy(file).reduce(withoutPath, below), { ...written, services });
  }
  return merged as WrittenFile;
}

/** Adds the variables of these files, or of the folder's `.env`, to those that are already set. */
export function withEnvFiles(folder: string, given: Variables, paths?: readonly string[]): Variables {
  const found = paths ?? [join(folder, '.env')].filter((path) => existsSync(path));
  const values = new Map(
    found.flatMap((path) => Object.entries(parseEnvFile(path, readUserFile(path), given))),
  );
  return (name) => given(name) ?? values.get(name);
}

/** The files that the shell names in place of `.env`, if it does. */
export function chosenEnvFiles({ COMPOSE_ENV_FILES: paths }: NodeJS.ProcessEnv): string[] | undefined {
  return paths ? paths.split(',').map((path) => resolve(path)) : undefined;
}

function replacedBy(file: YamlFile): Path[] {
  return MERGE_TAGS.flatMap((tag) => file.pathsTagged(tag));
}

function readLayer(file: YamlFile, { folder, variables }: Scope): WrittenFile {
  const data = file.pathsTagged('!reset').reduce(withoutPath, fillIn(file.data, file, [], variables));
  const settings = isMapping(data) ? (data['x-conan'] ?? {}) : {};
  return { ...file.read(composeFileSchema(folder), data), 'x-conan': settings };
}

function extended(file: YamlFile, written: WrittenFile, name: string, scope: Scope): WrittenService {
  const { extends: base, ...own } = written.services?.[name] ?? {};
  if (!base) return own;
  const at = ['services', name, 'extends'];
  const within = following(`${name} in ${resolve(file.name)}`, file, at, scope);
  const source = base.file === undefined ? file : open(base.file, file, at, scope);
  const there = base.file === undefined ? within : { ...within, folder: dirname(base.file) };
  const layer = source === file ? written : readLayer(source, there);
  const known = Object.keys(layer.services ?? {});
  if (!known.includes(base.service)) throw file.error(at, unknownName('service', base.service, known));
  const replaced = replacedBy(file).flatMap(([section, service, ...path]) =>
    section === 'services' && service === name ? [path] : [],
  );
  const inherited = replaced.reduce(withoutPath, extended(source, layer, base.service, there));
  return merge(inherited, own) as WrittenService;
}

/** An included file is a project of its own, of which only these parts are taken. */
function readIncluded(inclusion: Inclusion, from: YamlFile, at: Path, scope: Scope): WrittenFile {
  const folder = inclusion.project_directory ?? dirname(inclusion.path[0] ?? '.');
  const files = inclusion.path.map((path) => open(path, from, at, scope));
  const within = following(resolve(from.name), from, at, scope);
  const variables = withEnvFiles(folder, scope.variables, inclusion.env_file);
  const { services = {}, networks = {}, volumes = {} } = readLayers(files, { ...within, folder, variables });
  return { services, networks, volumes };
}

function following(step: string, file: YamlFile, at: Path, scope: Scope): Scope {
  const chain = [...scope.chain, step];
  if (scope.chain.includes(step)) throw file.error(at, `this leads in a circle: ${chain.join(' -> ')}`);
  return { ...scope, chain };
}

function open(path: string, from: YamlFile, at: Path, scope: Scope): YamlFile {
  if (!existsSync(path)) throw from.error(at, `${path} does not exist`);
  const file = readComposeFile(path);
  scope.onFile(file);
  return file;
}
