/** Where a project's files are for this run: the user's own, or a copy of those that a finding carries. */
import { at, mapValues, textsIn } from '../../model/parsing/yaml-data.ts';
import type { CarriedCluster } from '../../model/records/carried-cluster.ts';
import { loadProject, loadWithCompose, type ComposeConfig } from '../file/load.ts';
import { isMapping } from '../file/merge.ts';
import type { ComposeModel, Project } from '../project.ts';
import type { Secret } from '../secrets/search.ts';
import { hostPathsOf } from './host-paths.ts';

/** A cluster as a finding or a campaign has saved it. */
export interface SavedCluster {
  readonly cluster: CarriedCluster;
  /** The file that holds it. */
  readonly file: string;
  /** The user's Compose files, which may be gone. */
  readonly composeFiles: readonly string[];
  /** The folder with the files that it does not hold. */
  readonly attachments: string;
}

export interface Unpacked {
  readonly cluster: CarriedCluster;
  /** The folders in which its files are now. */
  readonly places: readonly string[];
  /** Where the files are that it does not hold, by their digests. */
  readonly attachments: ReadonlyMap<string, string>;
  /** The variables that name a place, and so cannot be the shell's. */
  readonly fixed: readonly string[];
  /** Where a path that the project names is now. */
  relocate(path: string): string;
}

export interface ProjectSource {
  readonly composeFiles: readonly string[];
  /** What is set beyond the shell's variables. */
  readonly variables: Readonly<Record<string, string>>;
  /** The secrets that a finding left out, as the user has now given them. */
  readonly secrets: readonly Secret[];
  readonly unpacked?: Unpacked;
}

/** Without `config` our own reader serves. */
export async function loadFrom(
  { composeFiles, variables, unpacked }: ProjectSource,
  config?: ComposeConfig,
): Promise<Project> {
  const environment = { ...process.env, ...variables };
  const project = config
    ? await loadWithCompose(composeFiles, config, environment)
    : loadProject(composeFiles, environment);
  if (unpacked) for (const { path, set } of hostPathsOf(project)) set(unpacked.relocate(path));
  return { ...project, model: withConfigsFrom(variables, project.model) };
}

/** Compose reads a config's variable only when it starts the service, and would then have the shell's alone. */
function withConfigsFrom(variables: ProjectSource['variables'], model: ComposeModel): ComposeModel {
  if (!isMapping(model.configs)) return model;
  const configs = mapValues(model.configs, (config) => {
    const [content] = textsIn(at(config, 'environment')).map((variable) => variables[variable]);
    return content === undefined ? config : { content };
  });
  return { ...model, configs };
}
