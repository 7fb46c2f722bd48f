/** The run has no resolver for outside names, so those in `x-conan.reach` are looked up beforehand. */
import { isIPv4 } from 'node:net';
import type { Deployment } from '../../../deployment/deployment.ts';
import { isDestination, type ResolvedDestination } from '../../../deployment/reach.ts';
import { labelsOf, type RunEngine } from '../engine/run-engine.ts';

const LOOK_UP = `
  const { lookup } = require('node:dns/promises');
  const addressesOf = (host) =>
    lookup(host, { family: 4, all: true }).then((all) => all.map(({ address }) => address), () => []);
  Promise.all(process.argv.slice(1).map(addressesOf)).then((all) => console.log(JSON.stringify(all)));`;

export async function resolveDestinations(
  engine: RunEngine,
  deployment: Deployment,
): Promise<ResolvedDestination[]> {
  const { reach = [] } = deployment.settings;
  const destinations = reach.filter(isDestination);
  const hosts = destinations.map(({ host }) => host);
  const answers = hosts.every(isIPv4) ? hosts.map((host) => [host]) : await lookUp(engine, deployment, hosts);
  return destinations.map((destination, index) => {
    const addresses = [...new Set(answers[index])].filter((address) => !address.startsWith('127.'));
    if (addresses.length > 0) return { ...destination, addresses };
    const cause = `${destination.host} is no IPv4 address outside a container; give the name one in a service's extra_hosts, where "host-gateway" stands for the engine's host`;
    throw deployment.settingError(['reach', reach.indexOf(destination)], cause);
  });
}

/** Asks as a service would under plain Compose: from a network like its own, and with the file's `extra_hosts`. */
async function lookUp(
  engine: RunEngine,
  { services }: Deployment,
  hosts: readonly string[],
): Promise<string[][]> {
  const { docker, owner } = engine;
  const extraHosts = services.flatMap((service) => service.extraHosts);
  const network = await docker.createNetwork({ Name: `${owner.id}-lookup`, Labels: labelsOf(owner) });
  const output = await engine.runTool(['node', '--eval', LOOK_UP, ...hosts], {
    NetworkMode: network.id,
    ExtraHosts: [...new Set(extraHosts.map(({ host, address }) => `${host}:${address}`))],
  });
  // It may have been given a subnet that the file fixes.
  await network.remove();
  return JSON.parse(output) as string[][];
}
