import type { RuntimeName } from '../model/cluster.ts';
import { EnvironmentError } from '../model/errors.ts';
import { NoEngine } from './docker/engine/engine.ts';
import { openDockerRuntime } from './docker/index.ts';
import { checkSameVersions } from './local/host-program.ts';
import { localRuntime } from './local/index.ts';
import type { Runtime } from './runtime.ts';

/** The user did not ask for this machine's programs, so they must be the versions that the file names. */
const localInPlaceOfDocker: Runtime = {
  ...localRuntime,
  openInspector(deployment, options) {
    // Only a known system's program can be asked for its version.
    const image = deployment.services.find((service) => service.image !== undefined)?.image;
    if (image !== undefined && options.presumed.serverProgram === undefined) {
      throw new EnvironmentError(
        `there is no Docker engine to run ${image}. To mend this: start Docker, or use --runtime local to test this machine's programs`,
      );
    }
    return localRuntime.openInspector(deployment, options);
  },
  check(cluster) {
    localRuntime.check(cluster);
    checkSameVersions(cluster);
  },
};

/** The named runtime; or else Docker, and the local one only on a machine that has no engine at all. */
export async function chooseRuntime(name?: RuntimeName): Promise<Runtime> {
  if (name === 'local') return localRuntime;
  return openDockerRuntime().catch((error: unknown) => {
    if (name === undefined && error instanceof NoEngine) return localInPlaceOfDocker;
    throw error;
  });
}
