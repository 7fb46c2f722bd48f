/** Gets the engine ready to run a deployment apart from the user's own containers and data. */
import { writeFileSync } from 'node:fs';
import { instancesOf, type ServiceSet } from '../../../deployment/deployment.ts';
import { anchorsOf, PROXY_SERVICE, type IsolationPlan } from '../../../deployment/isolation.ts';
import { networksOf, withMounts, type Instance } from '../../../deployment/service.ts';
import { unlessAborted } from '../../../model/abort.ts';
import type { Link } from '../../../model/cluster.ts';
import { EnvironmentError } from '../../../model/errors.ts';
import type { Place } from '../../files/places.ts';
import { ProgramFailed } from '../../host/programs.ts';
import type { Owner } from '../../host/workspace.ts';
import { withMonitorAddress } from '../../network/monitor-address.ts';
import { Subnet } from '../../network/subnet.ts';
import type { StartOptions } from '../../runtime.ts';
import type { ComposeCli } from '../engine/compose-cli.ts';
import { labelsOf, type RunEngine } from '../engine/run-engine.ts';
import { sweep } from '../engine/sweep.ts';
import { MEMORY_FOLDER, planData, type DataPlan } from './data.ts';
import { resolveDestinations } from './destinations.ts';
import { loadFirewall } from './firewall.ts';
import { ensureToolsImage, presentImages, TOOLS_IMAGE, toolsPlatform } from './image.ts';
import { checkSharesFiles } from './support.ts';

export interface Anchored {
  readonly data: DataPlan;
  /** Has Compose start the user's services. The members are told the monitor's address on these links. */
  readonly up: (links: readonly Link[], signal: AbortSignal) => Promise<void>;
  /** Makes them for `up` to start, with anonymous volumes added at these places. */
  readonly create: (links: readonly Link[], volumes: readonly Place[], signal: AbortSignal) => Promise<void>;
}

/** Starts the anchors and the proxy, and firewalls them before any service has sent a packet. */
export async function startAnchors(
  engine: RunEngine,
  compose: ComposeCli,
  services: ServiceSet,
  options: StartOptions,
): Promise<Anchored> {
  const { workspace, publishesPorts, logger, signal } = options;
  const { docker, owner } = engine;
  const { deployment } = services;
  workspace.onRelease(() => sweep(engine, logger));
  await ensureToolsImage(docker, options);
  const data = await planData(engine, services, options);
  const plan = {
    ...planContainers(services, owner, data),
    publishesPorts,
    destinations: await resolveDestinations(engine, deployment),
    tools: { image: TOOLS_IMAGE, platform: await toolsPlatform(docker) },
    presentImages: await presentImages(docker, deployment),
  };
  await checkSharesFiles(engine, plan);
  const file = workspace.path('compose.json');
  // Compose looks in the project's folder for the `.env` that `secrets` and `configs` may take their values from.
  const project = ['--file', file, '--project-name', owner.id, '--project-directory', deployment.folder];
  const run = async (
    instances: IsolationPlan['instances'],
    signal: AbortSignal,
    ...args: string[]
  ): Promise<void> => {
    writeFileSync(file, deployment.toComposeFile({ ...plan, instances }));
    // An anchor that was made anew, as when another run has just rebuilt its image, would have no rules.
    await compose([...project, 'up', '--no-recreate', ...args], { signal }).catch(explain);
  };
  const linked = (links: readonly Link[]): Instance[] =>
    plan.instances.map((instance) => withMonitorAddress(instance, links));
  const anchors = anchorsOf(deployment.instances);
  const ours = [...(plan.proxy ? [PROXY_SERVICE] : []), ...anchors];
  if (anchors.length > 0) await run(linked([]), signal, '--detach', ...ours);
  await unlessAborted(loadFirewall(engine, plan.destinations), signal);
  return {
    data,
    up: (links, signal) => run(linked(links), signal, '--detach'),
    create: (links, volumes, signal) =>
      run(
        linked(links).map((each) => withVolumes(each, volumes)),
        signal,
        '--no-start',
      ),
  };
}

function withVolumes(instance: Instance, places: readonly Place[]): Instance {
  const { mounts, error } = instance.service;
  const own = places.filter(({ node }) => node === instance.name);
  return withMounts(instance, [...mounts, ...own.map(({ target }) => ({ type: 'volume', target, error }))]);
}

export function planContainers(
  services: ServiceSet,
  owner: Owner,
  { bindCopies, inMemory }: DataPlan,
): Pick<IsolationPlan, 'runId' | 'labelsOf' | 'instances' | 'proxy'> {
  const { members, others } = services;
  const proxy = {
    // Docker hands out low addresses first, and might give the proxy one that an anchor has fixed.
    addressByNetwork: new Map(
      networksOf(members).map((network) => [network.name, Subnet.of(network)?.take('highest')]),
    ),
    volumeByPath: new Map(inMemory.map((name) => [`${MEMORY_FOLDER}/${name}`, name])),
  };
  return {
    runId: owner.id,
    labelsOf: (instance) => labelsOf(owner, instance),
    // Only members are restarted, so the others may keep a tmpfs.
    instances: instancesOf(services).map((each) =>
      bindCopies.applyTo(each, { keepsTmpfs: others.includes(each) }),
    ),
    proxy: members.length > 0 ? proxy : undefined,
  };
}

/** Compose reports its progress before the cause. */
function explain(error: unknown): never {
  if (!(error instanceof ProgramFailed)) throw error;
  const cause = error.stderr.split('\n').at(-1) ?? '';
  const hint = /pool overlaps/i.test(cause)
    ? '\nThe file fixes a subnet that is in use on this engine. Run such clusters one at a time, or use --runtime local.'
    : '';
  throw new EnvironmentError(`Compose could not start the cluster: ${cause}${hint}`);
}
