import type { RuntimeName } from '../model/cluster.ts';
import { connectToEngine } from './docker/engine.ts';
import { openDockerRuntime } from './docker/index.ts';
import { localRuntime } from './local/index.ts';
import type { Runtime } from './runtime.ts';

/** The named runtime; or else Docker where an engine answers, and the local one otherwise. */
export async function chooseRuntime(name?: RuntimeName): Promise<Runtime> {
  const usesDocker = name === undefined ? await connectToEngine().catch(() => undefined) : name === 'docker';
  return usesDocker ? openDockerRuntime() : localRuntime;
}
