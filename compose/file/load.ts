/** Reads Compose files without Compose: for the local runtime, and to find the line of what Compose rejects. */
import { existsSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { messageOf } from '../../model/errors.ts';
import type { Path, YamlFile } from '../../model/yaml-file.ts';
import { withPlainBinds } from '../mounts.ts';
import type { ComposeModel, Project, Service } from '../project.ts';
import { readUserFile } from '../read-file.ts';
import { parseEnvFile } from './env-file.ts';
import { interpolate } from './interpolate.ts';
import type { Variables } from './interpolate.ts';
import { isMapping, merge, MERGE_TAGS, withoutPath } from './merge.ts';
import { checkReferences } from './references.ts';
import { composeFileSchema } from './schema.ts';
import type { WrittenFile, WrittenService } from './schema.ts';
import { errorsAmong, readComposeFile, readSettings } from './sources.ts';

export function loadProject(paths: readonly string[], environment: NodeJS.ProcessEnv = process.env): Project {
  const files = paths.map(readComposeFile);
  const error = errorsAmong(files);
  const folder = dirname(resolve(paths[0] ?? '.'));
  const given = withDotEnv(folder, (name) => environment[name]);
  const name = projectName(files, folder, given);
  const variables: Variables = (key) => (key === 'COMPOSE_PROJECT_NAME' ? name : given(key));

  let merged: unknown = {};
  for (const file of files) {
    const data = file.pathsTagged('!reset').reduce(withoutPath, fillIn(file.data, file, [], variables));
    const layer = {
      ...file.read(composeFileSchema(folder), data),
      'x-conan': isMapping(data) ? (data['x-conan'] ?? {}) : {},
    };
    merged = merge(MERGE_TAGS.flatMap((tag) => file.pathsTagged(tag)).reduce(withoutPath, merged), layer);
  }
  const written = merged as WrittenFile;

  const profiles = variables('COMPOSE_PROFILES')?.split(',') ?? [];
  const services = Object.entries(written.services ?? {})
    .filter(
      ([, service]) =>
        !service.profiles?.length || service.profiles.some((profile) => profiles.includes(profile)),
    )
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
  const project = {
    model: withPlainBinds(model, folder),
    folder,
    settings: readSettings(written, error),
    error,
  };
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

function fillIn(value: unknown, file: YamlFile, path: Path, variables: Variables): unknown {
  if (Array.isArray(value)) {
    return value.map((item, index) => fillIn(item, file, [...path, index], variables));
  }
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
