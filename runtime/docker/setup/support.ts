/** What cannot run on Docker without reaching out of the run, to the user's own containers or network. */
import type { Logger } from 'pino';
import type { Cluster, Deployment } from '../../../deployment/deployment.ts';
import { anchorsOf, PROXY_SERVICE, type IsolationPlan } from '../../../deployment/isolation.ts';
import { EnvironmentError } from '../../../model/errors.ts';
import { checkConfined } from '../../confinement.ts';
import { BAD_REQUEST, ignoreStatus, NOT_FOUND, socketOf } from '../engine/engine.ts';
import type { RunEngine } from '../engine/run-engine.ts';

export function checkSupported(deployment: Deployment): void {
  checkConfined(deployment);
  const ours = [PROXY_SERVICE, ...anchorsOf(deployment.instances)];
  for (const { name, interfaces, error } of deployment.services) {
    if (ours.includes(name)) throw error(`conan-proxy needs the service name "${name}" for itself`);
    const fixed = interfaces.find(({ network, fixedAddress }) => fixedAddress && network.externalName);
    if (!fixed) continue;
    throw fixed.error(
      `the external network ${fixed.network.name} is swapped for one of the run's own, which cannot have its addresses`,
    );
  }
  for (const { driver = '', subnets, error } of deployment.networks) {
    if (subnets.length === 0 || !/^(macvlan|ipvlan)$/.test(driver)) continue;
    const cause = `a ${driver} network has the subnet of a real one, and a copy of it would take over that route; use --runtime local`;
    throw error(cause, 'driver');
  }
}

/** An engine on another machine would mount that machine's files under the same paths, and could not see our copies. */
export async function checkSharesFiles(engine: RunEngine, { instances }: IsolationPlan): Promise<void> {
  const { docker, owner } = engine;
  const hasBindMount = instances.some(({ service }) => service.mounts.some(({ type }) => type === 'bind'));
  if (socketOf(docker) !== undefined || !hasBindMount) return;
  const workspace = { Type: 'bind', Source: owner.folder, Target: '/workspace', ReadOnly: true } as const;
  const output = await engine
    .runTool(['sleep', '0'], { Mounts: [workspace] })
    .catch(ignoreStatus(BAD_REQUEST));
  if (output !== undefined) return;
  throw new EnvironmentError(
    `the Docker engine does not see this machine's folder ${owner.folder}, which bind mounts and a member's tmpfs need. To mend this: run conan-proxy on the engine's machine, or use volumes`,
  );
}

export async function warnOfMissingNetworks(
  { docker }: RunEngine,
  { networks }: Deployment,
  logger: Logger,
): Promise<void> {
  for (const { externalName: name, error } of networks) {
    if (!name || (await docker.getNetwork(name).inspect().catch(ignoreStatus(NOT_FOUND)))) continue;
    const cause = `the external network ${name} does not exist, so Compose could not start this file; the run makes its own`;
    logger.warn(error(cause).message);
  }
}

/** Names become aliases and rounds publish no ports, so only addresses can collide. */
export function whyOnlyOne({ deployment }: Cluster): string | undefined {
  const fixed = deployment.networks.find(({ subnets }) => subnets.length > 0);
  return (
    fixed &&
    `the network ${fixed.name} has a fixed subnet, which can exist only once on an engine; --runtime local has no such limit`
  );
}
