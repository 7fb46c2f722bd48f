import { InputError } from '../../model/errors.ts';
import type { ComposeModel, Project } from '../project.ts';
import { loadProject } from './load.ts';
import { errorsAmong, folderOf, projectOf, readComposeFile } from './sources.ts';

/** Lets Compose itself resolve the files, so that all that it understands works. `config` runs `docker compose config`. */
export async function loadWithCompose(
  paths: readonly string[],
  config: (paths: readonly string[]) => Promise<string>,
  environment = process.env,
): Promise<Project> {
  const error = errorsAmong(paths.map(readComposeFile));
  const json = await config(paths).catch((failure: unknown) => {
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
