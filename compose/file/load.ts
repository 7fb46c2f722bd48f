/** Reads Compose files without Compose: for the local runtime, and to find the line of what Compose rejects. */
import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import type { YamlFile } from '../../model/parsing/yaml-file.ts';
import type { ComposeModel, Project } from '../project.ts';
import { readUserFile } from '../read-file.ts';
import { parseEnvFile } from './env-file.ts';
import { fillIn } from './interpolate.ts';
import type { Variables } from './interpolate.ts';
import { chosenEnvFiles, readLayers, withEnvFiles } from './layers.ts';
import { isMapping } from './merge.ts';
import { checkReferences } from './references.ts';
import type { ComposeService, WrittenService } from './schema.ts';
import { errorsAmong, folderOf, projectOf, readComposeFile } from './sources.ts';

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
  const project = projectOf(model, folder, error);
  checkReferences(project);
  return project;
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
