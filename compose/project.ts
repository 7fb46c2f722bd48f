/** A Compose project with its short forms spelt out and its variables filled in. Keys are Compose's own. */
import type { Settings } from '../deployment/settings.ts';
import type { InputError } from '../model/errors.ts';
import type { Path } from '../model/parsing/yaml-file.ts';
import type { ComposeNetwork, ComposeService, ComposeVolume } from './file/schema.ts';

export interface ComposeModel {
  readonly name: string;
  readonly services: Readonly<Record<string, ComposeService>>;
  readonly networks?: Readonly<Record<string, ComposeNetwork | null>>;
  readonly volumes?: Readonly<Record<string, ComposeVolume | null>>;
  readonly [other: string]: unknown;
}

export interface Project {
  readonly model: ComposeModel;
  /** Where relative paths start. */
  readonly folder: string;
  /** The `x-conan` block. */
  readonly settings: Settings;
  /** An error that names the file and line where `path` is written. */
  readonly error: (path: Path, cause: string) => InputError;
}
