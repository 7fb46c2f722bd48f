import { InputError } from '../../model/errors.ts';
import type { Path, YamlFile } from '../../model/yaml-file.ts';

/** An error at the place, among several merged files, that says the most about `path`. A later file wins a tie. */
export function errorAmong(files: readonly YamlFile[], path: Path, cause: string): InputError {
  const [source] = files.toReversed().toSorted((a, b) => b.locate(path).depth - a.locate(path).depth);
  return source?.error(path, cause) ?? new InputError(cause);
}
