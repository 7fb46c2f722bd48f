import type { RuntimeName } from '../model/cluster.ts';
import { NoEngine } from './docker/engine/engine.ts';
import { openDockerRuntime } from './docker/index.ts';
import { checkSameVersions } from './local/host-program.ts';
import { localRuntime } from './local/index.ts';
import type { Runtime } from './runtime.ts';

/** The user did not ask for this machine's programs, so they must be the versions that the file names. */
const localInPlaceOfDocker: Runtime = {
  ...localRuntime,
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
