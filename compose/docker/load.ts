import { dirname, resolve } from 'node:path';
import { z } from 'zod';
import { InputError } from '../../model/errors.ts';
import type { YamlFile } from '../../model/yaml-file.ts';
import { loadProject } from '../file/load.ts';
import { errorAmong } from '../file/sources.ts';
import { ProgramFailed } from '../programs.ts';
import type { ComposeModel, Project } from '../project.ts';
import { readYamlFile } from '../read-file.ts';
import { settingsSchema } from '../settings.ts';
import type { ComposeCli } from './compose-cli.ts';

/** Lets Compose itself resolve the files, so that all that it understands works. */
export async function loadWithCompose(paths: readonly string[], compose: ComposeCli): Promise<Project> {
  const files = paths.map(readYamlFile);
  const json = await compose([
    ...paths.flatMap((path) => ['--file', path]),
    'config',
    '--format',
    'json',
  ]).catch((error: unknown) => {
    throw error instanceof ProgramFailed ? explain(paths, error.complaint) : error;
  });
  // Compose prints its result as a file for Compose, with dollar signs doubled.
  const model = JSON.parse(json.replaceAll('$$', '$')) as ComposeModel;
  return {
    model,
    folder: dirname(resolve(paths[0] ?? '.')),
    settings: readSettings(model, files),
    error: (path, cause) => errorAmong(files, path, cause),
  };
}

function readSettings(model: ComposeModel, files: readonly YamlFile[]): Project['settings'] {
  const source = files.findLast((file) => file.locate(['x-conan']).depth > 0) ?? files[0];
  return source?.read(z.object({ 'x-conan': settingsSchema.nullish() }), model)['x-conan'] ?? {};
}

/** Compose names no line and suggests no key, so our own reader is asked for those. */
function explain(paths: readonly string[], complaint: string): unknown {
  try {
    loadProject(paths);
    return new InputError(`${paths.join(', ')}: ${complaint}`);
  } catch (error) {
    return error instanceof InputError
      ? new InputError(`${error.message}\n(Compose says: ${complaint})`)
      : error;
  }
}
