/**
 * The files and variables that go into a project. It looks at no other key and refuses nothing,
 * since on Docker it must follow all that Compose itself accepts.
 */
import { statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { attempt, InputError } from '../../model/errors.ts';
import { at, textsIn, valuesOf } from '../../model/parsing/yaml-data.ts';
import { readUserFile } from '../read-file.ts';
import { assignmentsIn } from './env-file.ts';
import { interpolate, namesIn, type Variables } from './interpolate.ts';
import { chosenEnvFiles, folderOf, readComposeFile, withEnvFiles } from './layers.ts';
import { isMapping } from './merge.ts';
import { hostPath } from './short-forms.ts';

/** Compose reads these although no file names them. */
const OWN_VARIABLES = ['COMPOSE_PROFILES', 'COMPOSE_PROJECT_NAME', 'COMPOSE_DISABLE_ENV_FILE'];

export interface Inputs {
  /** What each Compose file says, before its variables are filled in. */
  readonly composeFiles: Map<string, unknown>;
  /** Those that a service takes whole. */
  readonly envFiles: Set<string>;
  /** Those that give the Compose files their variables, as `.env` does. */
  readonly variableFiles: Set<string>;
  /** Every path that is named, whether or not it exists, by the text that names it. */
  readonly written: Map<string, string>;
  /** The names of all variables that are asked for, set or not. */
  readonly names: Set<string>;
  readonly variables: Variables;
}

interface Scope {
  readonly folder: string;
  readonly variables: Variables;
}

export function inputsOf(paths: readonly string[], environment: NodeJS.ProcessEnv): Inputs {
  const folder = folderOf(paths);
  const variableFiles = new Set<string>();
  const shell: Variables = (name) => environment[name];
  const scope = scopeOf(folder, shell, chosenEnvFiles(environment), variableFiles);
  const inputs: Inputs = {
    composeFiles: new Map(),
    envFiles: new Set(),
    variableFiles,
    written: new Map(),
    names: new Set(OWN_VARIABLES),
    variables: scope.variables,
  };
  for (const path of paths) follow(resolve(path), scope, inputs);

  const assignments = [...variableFiles].flatMap((path) => assignmentsIn(readUserFile(path)));
  // A set's iterator reaches what is added meanwhile.
  for (const name of inputs.names) {
    for (const { needs } of assignments.filter((each) => each.name === name)) addAll(inputs.names, needs);
  }
  return inputs;
}

function scopeOf(folder: string, outer: Variables, named: string[] | undefined, found: Set<string>): Scope {
  const paths = (named ?? [join(folder, '.env')]).filter(isFile);
  addAll(found, paths);
  return { folder, variables: unlessInvalid(() => withEnvFiles(folder, outer, paths)) ?? outer };
}

function follow(path: string, scope: Scope, inputs: Inputs): void {
  if (inputs.composeFiles.has(path) || !isFile(path)) return;
  const data = unlessInvalid(() => readComposeFile(path).data);
  inputs.composeFiles.set(path, data);
  for (const text of textsIn(data)) addAll(inputs.names, namesIn(text.replace(/^~\//, '$HOME/')));

  for (const service of valuesOf(at(data, 'services'))) followService(service, scope, inputs);
  for (const definition of ['configs', 'secrets'].flatMap((key) => valuesOf(at(data, key)))) {
    addAll(inputs.names, textsIn(at(definition, 'environment')));
  }
  for (const inclusion of valuesOf(at(data, 'include'))) {
    const files = pathsIn(inclusion, scope, inputs);
    const [folder = dirname(files[0] ?? path)] = pathsIn(at(inclusion, 'project_directory'), scope, inputs);
    const named = at(inclusion, 'env_file') ? pathsIn(at(inclusion, 'env_file'), scope, inputs) : undefined;
    const within = scopeOf(folder, scope.variables, named, inputs.variableFiles);
    for (const file of files) follow(file, within, inputs);
  }
}

function followService(service: unknown, scope: Scope, inputs: Inputs): void {
  for (const file of pathsIn(at(service, 'extends', 'file'), scope, inputs)) {
    follow(file, { ...scope, folder: dirname(file) }, inputs);
  }
  const active = scope.variables('COMPOSE_PROFILES')?.split(',') ?? [];
  const profiles = textsIn(at(service, 'profiles')).map((profile) => filled(profile, scope));
  if (profiles.length > 0 && !['*', ...profiles].some((profile) => active.includes(profile))) return;

  addAll(inputs.names, [at(service, 'environment'), at(service, 'build', 'args')].flatMap(passedThrough));
  const envFiles = pathsIn([at(service, 'env_file'), at(service, 'label_file')], scope, inputs);
  for (const file of envFiles.filter(isFile)) {
    inputs.envFiles.add(file);
    for (const { needs } of assignmentsIn(readUserFile(file))) addAll(inputs.names, needs);
  }
}

/** The names that have no value of their own, and take the shell's. */
function passedThrough(assignments: unknown): string[] {
  if (isMapping(assignments)) return Object.keys(assignments).filter((name) => assignments[name] === null);
  return textsIn(assignments).filter((item) => !item.includes('='));
}

/** A path, a mapping with a `path`, or a list of those. */
function pathsIn(value: unknown, scope: Scope, inputs: Inputs): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => pathsIn(item, scope, inputs));
  if (isMapping(value)) return pathsIn(value.path, scope, inputs);
  if (typeof value !== 'string') return [];
  const path = hostPath(scope.folder, filled(value, scope));
  inputs.written.set(value, path);
  return [path];
}

function filled(text: string, { variables }: Scope): string {
  return attempt(() => interpolate(text, variables)) ?? text;
}

/** Bad input is reported when the project is loaded, not here. */
function unlessInvalid<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

function isFile(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isFile() ?? false;
}

function addAll(set: Set<string>, items: readonly string[]): void {
  for (const item of items) set.add(item);
}
