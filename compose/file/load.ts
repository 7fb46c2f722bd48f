/** Reads a project's files, with Compose or without it. */
import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import { z } from 'zod';
import { settingsSchema } from '../../deployment/settings.ts';
import { InputError } from '../../model/errors.ts';
import { validate } from '../../model/parsing/validate.ts';
import { at } from '../../model/parsing/yaml-data.ts';
import type { YamlFile } from '../../model/parsing/yaml-file.ts';
import type { ComposeModel, Project } from '../project.ts';
import { readUserFile } from '../read-file.ts';
import { withPlainBinds } from './bind-volumes.ts';
import { parseEnvFile } from './env-file.ts';
import { fillIn, type Variables } from './interpolate.ts';
import { chosenEnvFiles, folderOf, readComposeFile, readLayers, withEnvFiles } from './layers.ts';
import { checkReferences } from './references.ts';
import type { ComposeService, WrittenService } from './schema.ts';

/** Runs `docker compose config`. */
export type ComposeConfig = (paths: readonly string[], environment: NodeJS.ProcessEnv) => Promise<string>;

/** Lets Compose itself resolve the files, so that all that it understands works. */
export async function loadWithCompose(
  paths: readonly string[],
  config: ComposeConfig,
  environment = process.env,
): Promise<Project> {
  const error = errorsAmong(paths.map(readComposeFile));
  const json = await config(paths, environment).catch((failure: unknown) => {
    throw failure instanceof InputError ? explain(paths, environment, failure.message) : failure;
  });
  // Compose prints its result as a file for Compose, with dollar signs doubled.
  return projectOf(JSON.parse(json.replaceAll('$$', '$')) as ComposeModel, folderOf(paths), error);
}

/** Compose names no line and suggests no key, so our own reader is asked for those. */
function explain(paths: readonly string[], environment: NodeJS.ProcessEnv, stderr: string): unknown {
  try {
    loadProject(paths, environment);
    return new InputError(`${paths.join(', ')}: ${stderr}`);
  } catch (error) {
    return error instanceof InputError
      ? new InputError(`${error.message}\n(Compose says: ${stderr})`)
      : error;
  }
}

/** Our own reader: for the local runtime, and to find the line of what Compose rejects. */
export function loadProject(paths: readonly string[], environment: NodeJS.ProcessEnv = process.env): Project {
  const files = paths.map(readComposeFile);
  const folder = folderOf(paths);
  const given = withEnvFiles(folder, (name) => environment[name], chosenEnvFiles(environment));
  const name = projectName(files, folder, given);
  const variables: Variables = (key) => (key === 'COMPOSE_PROJECT_NAME' ? name : given(key));

  const further: YamlFile[] = [];
  const written = readLayers(files, { folder, variables, onFile: (file) => further.push(file), chain: [] });
  const error = errorsAmong([...further, ...files]);

  const profiles = variables('COMPOSE_PROFILES')?.split(',') ?? [];
  const services: Record<string, ComposeService> = {};
  for (const [key, service] of Object.entries(written.services ?? {})) {
    if (service.profiles?.length && !service.profiles.some((profile) => profiles.includes(profile))) continue;
    services[key] = complete(service, variables, (cause) => error(['services', key, 'env_file'], cause));
  }
  const networks = { default: {}, ...written.networks };
  const project = projectOf({ ...written, name, services, networks }, folder, error);
  checkReferences(project);
  return project;
}

/** Makes errors in the file that has the longest part of a path. A later file wins a tie. */
function errorsAmong(files: readonly YamlFile[]): Project['error'] {
  return (path, cause) => {
    const [source] = files.toReversed().toSorted((a, b) => b.locate(path).depth - a.locate(path).depth);
    return source?.error(path, cause) ?? new InputError(cause);
  };
}

/** `x-conan` is checked only after the files are merged, since an override need not be complete. */
function projectOf(model: ComposeModel, folder: string, error: Project['error']): Project {
  const settings = validate(z.object({ 'x-conan': settingsSchema.nullish() }), model, error)['x-conan'] ?? {};
  return { model: withPlainBinds(model, folder), folder, settings, error };
}

function projectName(files: readonly YamlFile[], folder: string, variables: Variables): string {
  const names = files.map((file) => fillIn(at(file.data, 'name'), file, ['name'], variables));
  const name =
    variables('COMPOSE_PROJECT_NAME') ??
    names.findLast((written) => typeof written === 'string') ??
    basename(folder);
  return name
    .toLowerCase()
    .replace(/[^a-z0-9_-]/g, '')
    .replace(/^[_-]+/, '');
}

/** Adds what Compose leaves implicit: the environment from files, the default network, and dependencies by link. */
function complete(
  { env_file = [], ...service }: WrittenService,
  variables: Variables,
  error: (cause: string) => Error,
): ComposeService {
  const environment: Record<string, string | null> = {};
  for (const { path, required } of env_file) {
    if (existsSync(path)) Object.assign(environment, parseEnvFile(path, readUserFile(path), variables));
    else if (required) throw error(`env_file: ${path} does not exist`);
  }
  for (const [name, value] of Object.entries(service.environment ?? {})) {
    environment[name] = value ?? variables(name) ?? null;
  }

  const linked = [
    ...(service.links ?? []),
    ...(/^service:(.*)/.exec(service.network_mode ?? '')?.slice(1) ?? []),
  ];
  const started = linked.map((link) => [link.replace(/:.*/, ''), { condition: 'service_started' }] as const);
  const needsDefault = service.network_mode === undefined && Object.keys(service.networks ?? {}).length === 0;
  return {
    ...service,
    environment,
    depends_on: { ...Object.fromEntries(started), ...service.depends_on },
    ...(needsDefault && { networks: { default: null } }),
  };
}
