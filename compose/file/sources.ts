/** The files of a project, of which several may speak of one setting. */
import { z } from 'zod';
import { InputError } from '../../model/errors.ts';
import { validate } from '../../model/parsing/validate.ts';
import { YamlFile } from '../../model/parsing/yaml-file.ts';
import type { Path } from '../../model/parsing/yaml-file.ts';
import type { Project } from '../project.ts';
import { readUserFile } from '../read-file.ts';
import { settingsSchema } from '../settings.ts';
import type { Settings } from '../settings.ts';
import { MERGE_TAGS } from './merge.ts';

export function readComposeFile(path: string): YamlFile {
  return new YamlFile(path, readUserFile(path), MERGE_TAGS);
}

/** Makes errors at the place that says the most about a path. A later file wins a tie. */
export function errorsAmong(files: readonly YamlFile[]): Project['error'] {
  return (path: Path, cause: string) => {
    const [source] = files.toReversed().toSorted((a, b) => b.locate(path).depth - a.locate(path).depth);
    return source?.error(path, cause) ?? new InputError(cause);
  };
}

/** Reads `x-conan` from the merged files, since an override need not be complete. */
export function readSettings(merged: object, error: Project['error']): Settings {
  return validate(z.object({ 'x-conan': settingsSchema.nullish() }), merged, error)['x-conan'] ?? {};
}
