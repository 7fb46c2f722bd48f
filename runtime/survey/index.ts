/** Finds the members of a cluster whose file does not show them, by looking at its running containers. */
import type { Deployment } from '../../deployment/deployment.ts';
import { isCluster, type Candidates, type Recognition } from '../../deployment/detection/recognition.ts';
import { EnvironmentError, messageOf } from '../../model/errors.ts';
import { checkCopyable } from '../data/bind-copies.ts';
import { Workspace } from '../host/workspace.ts';
import type { Runtime, StartOptions } from '../runtime.ts';
import type { Inspector } from './inspector.ts';
import { pollForMembers } from './polling.ts';

/** Starts the services once, to find the members among them. All that it starts is gone when it answers. */
export async function survey(
  deployment: Deployment,
  candidates: Candidates,
  runtime: Runtime,
  { logger, signal }: Pick<StartOptions, 'logger' | 'signal'>,
): Promise<Recognition[]> {
  checkCopyable(deployment);
  return Workspace.with({ out: deployment.folder, runtime: runtime.name }, logger, async (workspace) => {
    const { presumed } = candidates;
    const inspector = await runtime.openInspector(deployment, { workspace, presumed, logger, signal });
    logger.info('the file does not show all the members, so its services are started once to look for them');
    await inspector.start().catch(async (error: unknown) => {
      signal.throwIfAborted();
      throw new EnvironmentError([messageOf(error), ...(await failuresOf(inspector))].join('\n'));
    });
    const systems = await pollForMembers(inspector, candidates, signal);
    const failures = systems.some(isCluster) ? [] : await failuresOf(inspector);
    if (failures.length === 0) return systems;
    throw new EnvironmentError(['no cluster formed, and these services failed:', ...failures].join('\n'));
  });
}

/** There is no run folder yet in which the user could look up why a service failed. */
async function failuresOf(inspector: Inspector): Promise<string[]> {
  return [...(await inspector.lastOutputOfFailed())].flatMap(([instance, lines]) =>
    (lines.length > 0 ? lines : ['(no output)']).map((line) => `  ${instance}: ${line}`),
  );
}
