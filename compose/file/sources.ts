/** The files of a project, several of which may hold the same key. */
import { dirname, resolve } from 'node:path';
import { z } from 'zod';
import { settingsSchema } from '../../deployment/settings.ts';
import { InputError } from '../../model/errors.ts';
import { validate } from '../../model/parsing/validate.ts';
import { YamlFile } from '../../model/parsing/yaml-file.ts';
import type { Path } from '../../model/parsing/yaml-file.ts';
import type { ComposeModel, Project } from '../project.ts';
import { readUserFile } from '../read-file.ts';
import { withPlainBinds } from './bind-volumes.ts';
import { MERGE_TAGS } from './merge.ts';

export function readComposeFile(path: string): YamlFile {
  return new YamlFile(path, readUserFile(path), MERGE_TAGS);
}

/** Makes errors in the file that has the longest part of a path. A later file wins a tie. */
export function errorsAmong(files: readonly YamlFile[]): Project['error'] {
  return (path: Path, cause: string) => {
    const [source] = files.toReversed().toSorted((a, b) => b.locate(path).depth - a.locate(path).depth);
    return source?.error(path, cause) ?? new InputError(cause);
  };
}

export function folderOf(paths: readonly string[]): string {
  return dirname(resolve(paths[0] ?? '.'));
}

/** `x-conan` is checked only after the files are merged, since an override need not be complete. */
export function projectOf(model: ComposeModel, folder: string, error: Project['error']): Project {
  const settings = validate(z.object({ 'x-conan': settingsSchema.nullish() }), model, error)['x-conan'] ?? {};
  return { model: withPlainBinds(model, folder), folder, settings, error };
}
