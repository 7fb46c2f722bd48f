import { checkCopyable } from '../data/bind-copies.ts';
import type { Surveyor } from '../../compose/cluster/detect.ts';
import type { Project } from '../../compose/project.ts';
import type { Runtime, StageOptions } from '../runtime.ts';
import { Workspace } from '../host/workspace.ts';
import { survey } from './index.ts';

/** The way to survey a project, if the runtime has one. All that it starts is gone when it answers. */
export function surveyorOf(
  project: Project,
  { name, openSurveySite }: Runtime,
  { logger, signal }: Pick<StageOptions, 'logger' | 'signal'>,
): Surveyor | undefined {
  if (!openSurveySite) return undefined;
  return (search) => {
    checkCopyable(project);
    logger.info('the file does not show all the members, so its services are started once to look for them');
    return Workspace.with({ out: project.folder, runtime: name }, logger, async (workspace) => {
      const options = { workspace, publishesPorts: false, isInMemory: false, logger, signal };
      return survey(await openSurveySite(project, options), search, signal);
    });
  };
}
