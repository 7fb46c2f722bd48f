import { describeProject } from '../../compose/describe/project.ts';
import { loadProject } from '../../compose/file/load.ts';

/** Reads Compose files as the local runtime does. */
export function loadDeployment(paths: readonly string[], environment?: NodeJS.ProcessEnv) {
  return describeProject(loadProject(paths, environment));
}
