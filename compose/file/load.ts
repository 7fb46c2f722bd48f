/** Reads Compose files without Compose: for the local runtime, and to find the line of what Compose rejects. */
import { existsSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { z } from 'zod';
import { messageOf } from '../../model/errors.ts';
import type { Path, YamlFile } from '../../model/yaml-file.ts';
import type { ComposeModel, Project, Service } from '../project.ts';
import { readUserFile, readYamlFile } from '../read-file.ts';
import { settingsSchema } from '../settings.ts';
import type { Settings } from '../settings.ts';
import { parseEnvFile } from './env-file.ts';
import { interpolate } from './interpolate.ts';
import type { Variables } from './interpolate.ts';
import { checkReferences } from './references.ts';
import { composeFileSchema } from './schema.ts';
import type { WrittenFile, WrittenService } from './schema.ts';
import { errorAmong } from './sources.ts';

export function loadProject(paths: readonly string[], environment: NodeJS.ProcessEnv = process.env): Project {
  const files = paths.map(readYamlFile);
  const error: Project['error'] = (path, cause) => errorAmong(files, path, cause);
  const folder = dirname(resolve(paths[0] ?? '.'));
  const given = withDotEnv(folder, (name) => environment[name]);
  const name = projectName(files, folder, given);
  const variables: Variables = (key) => (key === 'COMPOSE_PROJECT_NAME' ? name : given(key));

  let written: WrittenFile = {};
  let settings: Settings = {};
  for (const file of files) {
    const data = fillIn(file.data, file, [], variables);
    written = merge(written, file.read(composeFileSchema(folder), data)) as WrittenFile;
    settings = {
      ...settings,
      ...file.read(z.object({ 'x-conan': settingsSchema.nullish() }), data ?? {})['x-conan'],
    };
  }

  const profiles = variables('COMPOSE_PROFILES')?.split(',') ?? [];
  const services = Object.entries(written.services ?? {})
    .filter(([, service]) => service.profiles?.some((profile) => profiles.includes(profile)) ?? true)
    .map(
      ([key, service]) =>
        [key, complete(service, variables, (cause) => error(['services', key, 'env_file'], cause))] as const,
    );
  const model: ComposeModel = {
    ...written,
    name,
    services: Object.fromEntries(services),
    networks: { default: {}, ...written.networks },
  };
  const project = { model, folder, settings, error };
  checkReferences(project);
  return project;
}

function withDotEnv(folder: string, shell: Variables): Variables {
  const path = join(folder, '.env');
  const dotEnv = new Map(
    existsSync(path) ? Object.entries(parseEnvFile(path, readUserFile(path), shell)) : [],
  );
  return (name) => shell(name) ?? dotEnv.get(name);
}

function projectName(files: readonly YamlFile[], folder: string, variables: Variables): string {
  const names = files.map((file) =>
    fillIn(isMapping(file.data) ? file.data.name : undefined, file, ['name'], variables),
  );
  const name =
    variables('COMPOSE_PROJECT_NAME') ??
    names.findLast((written) => typeof written === 'string') ??
    basename(folder);
  return name
    .toLowerCase()
    .replace(/[^a-z0-9_-]/g, '')
    .replace(/^[_-]+/, '');
}

function isMapping(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function fillIn(value: unknown, file: YamlFile, path: Path, variables: Variables): unknown {
  if (Array.isArray(value))
    return value.map((item, index) => fillIn(item, file, [...path, index], variables));
  if (isMapping(value)) {
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [key, fillIn(item, file, [...path, key], variables)]),
    );
  }
  try {
    return typeof value === 'string' ? interpolate(value, variables) : value;
  } catch (error) {
    throw file.error(path, messageOf(error));
  }
}

/** Compose's rules for an override: mappings merge, command lines are replaced, other lists grow. */
function merge(base: unknown, override: unknown, key = ''): unknown {
  if (isMapping(base) && isMapping(override)) {
    const merged = Object.entries(override).map(
      ([name, value]) => [name, merge(base[name], value, name)] as const,
    );
    return { ...base, ...Object.fromEntries(merged) };
  }
  if (!Array.isArray(base) || !Array.isArray(override) || ['command', 'entrypoint', 'test'].includes(key))
    return override;
  const identity = (item: unknown): string =>
    JSON.stringify(key === 'volumes' && isMapping(item) ? item.target : item);
  return [
    ...new Map(
      [...(base as unknown[]), ...(override as unknown[])].map((item) => [identity(item), item]),
    ).values(),
  ];
}

/** Adds what Compose leaves implicit: the environment from files, the default network, and dependencies by link. */
function complete(
  { env_file = [], ...service }: WrittenService,
  variables: Variables,
  error: (cause: string) => Error,
): Service {
  const environment: Record<string, string | null> = {};
  for (const { path, required } of env_file) {
    if (existsSync(path)) Object.assign(environment, parseEnvFile(path, readUserFile(path), variables));
    else if (required) throw error(`env_file: ${path} does not exist`);
  }
  for (const [name, value] of Object.entries(service.environment ?? {}))
    environment[name] = value ?? variables(name) ?? null;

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
