/** The runtime on a real engine: Compose resolves and starts a derived file, and dockerode does the rest. */
import type { Runtime, StartOptions } from '../runtime.ts';
import { composeConfig, findCompose } from './engine/compose-cli.ts';
import { connectToEngine } from './engine/engine.ts';
import { RunEngine } from './engine/run-engine.ts';
import { openInspector } from './inspector.ts';
import { imageIdOf } from './setup/image.ts';
import { checkSupported, whyOnlyOne } from './setup/support.ts';
import { prepareTestbed } from './testbed.ts';

const BUILT_IMAGE = 'an image built by the run';

export async function openDockerRuntime(): Promise<Runtime> {
  const docker = await connectToEngine();
  const compose = await findCompose();
  const engineFor = ({ workspace }: Pick<StartOptions, 'workspace'>): RunEngine =>
    new RunEngine(docker, workspace.owner);
  return {
    name: 'docker',
    composeConfig,
    openInspector: (deployment, options) => openInspector(engineFor(options), compose, deployment, options),
    check: ({ deployment }) => checkSupported(deployment),
    programOf: ({ service }) => service.image ?? BUILT_IMAGE,
    idOfProgram: async (image) => (image === BUILT_IMAGE ? undefined : imageIdOf(docker, image)),
    whyOnlyOne,
    prepare: (cluster, options) => prepareTestbed(engineFor(options), compose, cluster, options),
  };
}
