/** Where a project's files are for this run: the user's own, or a copy of those that a finding carries. */
import type { CarriedCluster } from '../../model/records/carried-cluster.ts';
import type { RuntimeName } from '../../model/cluster.ts';
import { at, textsIn } from '../../model/parsing/yaml-data.ts';
import { findCompose } from '../../runtime/docker/engine/compose-cli.ts';
import { loadWithCompose } from '../../runtime/docker/load.ts';
import { loadProject } from '../file/load.ts';
import { isMapping } from '../file/merge.ts';
import type { ComposeModel, Project } from '../project.ts';
import type { Secret } from './secret-search.ts';
import { mapSupplies } from './supplies.ts';

/** A cluster as a finding or a campaign has saved it. */
export interface SavedCluster {
  readonly cluster: CarriedCluster;
  /** The file that holds it. */
  readonly file: string;
  /** The user's Compose files, which may be gone. */
  readonly composeFiles: readonly string[];
  /** The folder with the files that it does not hold. */
  readonly beside: string;
}

export interface Unpacked {
  readonly cluster: CarriedCluster;
  /** The folders in which its files are now. */
  readonly places: readonly string[];
  /** Where the files are that it does not hold, by their digests. */
  readonly beside: ReadonlyMap<string, string>;
  /** The variables that name a place, and so cannot be the shell's. */
  readonly fixed: readonly string[];
  /** Where a path that the project names is now. */
  relocate(path: string): string;
  remove(): void;
}

export interface Site {
  readonly composeFiles: readonly string[];
  /** What is set beyond the shell's variables. */
  readonly variables: Readonly<Record<string, string>>;
  /** Those that were asked for again. */
  readonly secrets: readonly Secret[];
  readonly unpacked?: Unpacked;
}

export async function loadAt(
  { composeFiles, variables, unpacked }: Site,
  runtime: RuntimeName,
): Promise<Project> {
  const environment = { ...process.env, ...variables };
  const project =
    runtime === 'docker'
      ? await loadWithCompose(composeFiles, await findCompose(variables), environment)
      : loadProject(composeFiles, environment);
  const here = unpacked ? mapSupplies(project, (path) => unpacked.relocate(path)) : project;
  return { ...here, model: withConfigsFrom(variables, here.model) };
}

/** Compose reads a config's variable only when it starts the service, and would then have the shell's alone. */
function withConfigsFrom(variables: Site['variables'], model: ComposeModel): ComposeModel {
  if (!isMapping(model.configs)) return model;
  const configs = Object.entries(model.configs).map(([name, config]) => {
    const [content] = textsIn(at(config, 'environment')).map((variable) => variables[variable]);
    return [name, content === undefined ? config : { content }] as const;
  });
  return { ...model, configs: Object.fromEntries(configs) };
}
