/** Puts the rules into the running anchors and the agent into the proxy's container. */
import { mkdirSync, copyFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import type Docker from 'dockerode';
import { pack } from 'tar-fs';
import { EnvironmentError } from '../../model/errors.ts';
import type { Cluster } from '../cluster.ts';
import type { AgentStreams, TestbedOptions } from '../runtime.ts';
import { interceptionRules, wire } from '../wiring.ts';
import type { Addresses, Wiring } from '../wiring.ts';
import { anchorOf, PROXY_SERVICE } from './derive.ts';
import { execIn, startIn } from './exec.ts';
import { ownedBy } from './labels.ts';

export async function interpose(
  docker: Docker,
  cluster: Cluster,
  { workspace, agentScript, logger, signal }: TestbedOptions,
): Promise<{ wiring: Wiring; agent: AgentStreams }> {
  const { owner } = workspace;
  const containers = await docker.listContainers(ownedBy(owner));
  const containerOf = (service: string): Docker.ContainerInfo => {
    const container = containers.find(({ Labels }) => Labels['com.docker.compose.service'] === service);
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
  const copyInto = async (service: string, write: (folder: string) => void): Promise<string> => {
    const folder = workspace.path('uploads', service);
    mkdirSync(folder, { recursive: true });
    write(folder);
    const { Id } = containerOf(service);
    await docker.getContainer(Id).putArchive(Readable.from(pack(folder)), { path: '/' });
    return Id;
  };

  const wiring = wire(cluster.members, (member) => addressesOf(anchorOf(member)), addressesOf(PROXY_SERVICE));
  await Promise.all(
    cluster.members.map(async ({ name }) => {
      const rules = interceptionRules(name, wiring.links);
      const anchor = await copyInto(anchorOf(name), (folder) =>
        writeFileSync(join(folder, 'rules.nft'), rules),
      );
      const output: string[] = [];
      const status = await execIn(
        docker,
        anchor,
        ['nft', '-f', '/rules.nft'],
        (line) => output.push(line),
        signal,
      );
      signal.throwIfAborted();
      if (status !== 0) {
        throw new EnvironmentError(`the engine's kernel refused our nftables rules: ${output.join('\n')}`);
      }
    }),
  );
  for (const { name } of cluster.members) {
    for (const { IP, PrivatePort, PublicPort } of containerOf(anchorOf(name)).Ports) {
      if (PublicPort && !IP.includes(':')) {
        logger.info(`${name}:${PrivatePort} is published on ${IP}:${PublicPort}`);
      }
    }
  }

  const proxy = await copyInto(PROXY_SERVICE, (folder) =>
    copyFileSync(agentScript, join(folder, 'agent.mjs')),
  );
  const agent = await startIn(docker, proxy, ['node', '/agent.mjs']);
  workspace.onRelease(() => agent.stdin.destroy());
  return { wiring, agent };
}
