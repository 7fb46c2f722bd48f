/** Puts the rules into the running anchors and the agent into the proxy's container. */
import { copyFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import type Docker from 'dockerode';
import { pack } from 'tar-fs';
import type { Cluster } from '../../../deployment/deployment.ts';
import { anchorOf, isAnchored, PROXY_SERVICE } from '../../../deployment/isolation.ts';
import { unlessAborted } from '../../../model/abort.ts';
import { EnvironmentError } from '../../../model/errors.ts';
import { openLoopbackToAgent } from '../../network/loopback.ts';
import { interceptionRules, wire, type Addresses } from '../../network/wiring.ts';
import type { Testbed, TestbedOptions } from '../../runtime.ts';
import { nftIn, startIn } from '../engine/exec.ts';
import { SERVICE_LABEL, type RunEngine } from '../engine/run-engine.ts';

export async function startProxy(
  engine: RunEngine,
  cluster: Cluster,
  { workspace, agentScript, onPublished, logger, signal }: TestbedOptions,
): Promise<Pick<Testbed, 'wiring' | 'agent' | 'nft'> & { proxy: string }> {
  const { docker } = engine;
  const containers = await engine.running();
  const containerOf = (service: string): Docker.ContainerInfo => {
    const container = containers.find(({ Labels }) => Labels[SERVICE_LABEL] === service);
    if (!container) throw new EnvironmentError(`the container of ${service} did not stay up`);
    return container;
  };
  const addressesOf = (service: string): Addresses => {
    const networks = Object.entries(containerOf(service).NetworkSettings.Networks);
    if (networks.some(([, { GlobalIPv6Address }]) => GlobalIPv6Address)) {
      throw new EnvironmentError(
        'the engine gives containers IPv6 addresses, over which peer traffic would bypass the proxy',
      );
    }
    return new Map(networks.map(([network, { IPAddress }]) => [network, IPAddress]));
  };
  const nft: Testbed['nft'] = (member, script) => nftIn(docker, containerOf(anchorOf(member)).Id, script);

  const wiring = wire(cluster.members, (member) => addressesOf(anchorOf(member)), addressesOf(PROXY_SERVICE));
  const loaded = cluster.members.map(({ name }) => nft(name, interceptionRules(name, wiring)));
  await unlessAborted(Promise.all(loaded), signal);
  await unlessAborted(openLoopbackToAgent(cluster.members, wiring, nft, logger), signal);
  for (const { name } of cluster.deployment.instances.filter(isAnchored)) {
    for (const { IP, PrivatePort, PublicPort } of containerOf(anchorOf(name)).Ports) {
      if (PublicPort && !IP.includes(':')) {
        onPublished({ service: name, port: PrivatePort, address: `${IP}:${PublicPort}` });
      }
    }
  }

  const proxy = containerOf(PROXY_SERVICE).Id;
  const upload = workspace.path('upload');
  mkdirSync(upload);
  copyFileSync(agentScript, join(upload, 'agent.mjs'));
  await docker.getContainer(proxy).putArchive(Readable.from(pack(upload)), { path: '/' });
  const agent = await startIn(docker, proxy, ['node', '/agent.mjs']);
  workspace.onRelease(() => agent.stdin.destroy());
  return { wiring, agent, nft, proxy };
}
