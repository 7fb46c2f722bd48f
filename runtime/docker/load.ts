import { dirname, resolve } from 'node:path';
import { InputError } from '../../model/errors.ts';
import { loadProject } from '../../compose/file/load.ts';
import { errorsAmong, readComposeFile, readSettings } from '../../compose/file/sources.ts';
import { withPlainBinds } from '../../compose/mounts.ts';
import { ProgramFailed } from '../host/programs.ts';
import type { ComposeModel, Project } from '../../compose/project.ts';
import type { ComposeCli } from './engine/compose-cli.ts';

/** Lets Compose itself resolve the files, so that all that it understands works. */
export async function loadWithCompose(
  paths: readonly string[],
  compose: ComposeCli,
  environment = process.env,
): Promise<Project> {
  const error = errorsAmong(paths.map(readComposeFile));
  const json = await compose([
    ...paths.flatMap((path) => ['--file', path]),
    'config',
    '--format',
    'json',
  ]).catch((failure: unknown) => {
    throw failure instanceof ProgramFailed ? explain(paths, environment, failure.complaint) : failure;
  });
  // Compose prints its result as a file for Compose, with dollar signs doubled.
  const model = JSON.parse(json.replaceAll('$$', '$')) as ComposeModel;
  const folder = dirname(resolve(paths[0] ?? '.'));
  return { model: withPlainBinds(model, folder), folder, settings: readSettings(model, error), error };
}

/** Compose names no line and suggests no key, so our own reader is asked for those. */
function explain(paths: readonly string[], environment: NodeJS.ProcessEnv, complaint: string): unknown {
  try {
    loadProject(paths, environment);
    return new InputError(`${paths.join(', ')}: ${complaint}`);
  } catch (error) {
    return error instanceof InputError
      ? new InputError(`${error.message}\n(Compose says: ${complaint})`)
      : error;
  }
}
