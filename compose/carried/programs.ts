/** Which programs or images a cluster runs. */
import { hash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join, posix } from 'node:path';
import type { Program } from '../../model/records/carried-cluster.ts';
import type { RuntimeName } from '../../model/cluster.ts';
import { isWithin } from '../../runtime/data/bind-copies.ts';
import type { Cluster } from '../cluster/detect.ts';
import { connectToEngine, ignoreStatus, NOT_FOUND } from '../../runtime/docker/engine/engine.ts';
import type { Instance } from '../cluster/instances.ts';
import { programOf } from '../../runtime/local/stand-in.ts';
import { commandOf } from '../../runtime/local/support.ts';

const BUILT = 'an image built by the run';

export async function programsOf(cluster: Cluster, runtime: RuntimeName): Promise<Program[]> {
  const servicesByName = new Map<string, Set<string>>();
  for (const instance of [...cluster.members, ...cluster.others]) {
    const name = runtime === 'docker' ? (instance.service.image ?? BUILT) : pathRunBy(instance, cluster);
    servicesByName.set(name, (servicesByName.get(name) ?? new Set<string>()).add(instance.serviceName));
  }
  const idOf = runtime === 'docker' ? await imageFinder() : digestOf;
  return Promise.all(
    [...servicesByName].map(async ([name, services]) => ({
      name,
      id: await idOf(name),
      services: [...services],
    })),
  );
}

/** An image that has yet to be pulled has no id. */
async function imageFinder(): Promise<(name: string) => Promise<string | undefined>> {
  const docker = await connectToEngine();
  return async (name) =>
    name === BUILT ? undefined : (await docker.getImage(name).inspect().catch(ignoreStatus(NOT_FOUND)))?.Id;
}

/** A program may be run and yet not read. */
function digestOf(path: string): Promise<string | undefined> {
  return readFile(path).then(
    (bytes) => `sha256:${hash('sha256', bytes)}`,
    () => undefined,
  );
}

/** A program that is mounted goes by its path outside, where it can be read. */
function pathRunBy(instance: Instance, cluster: Cluster): string {
  const member = cluster.members.find(({ name }) => name === instance.name);
  const program = member ? programOf(member, cluster) : commandOf(instance, cluster)[0];
  const { volumes = [], working_dir = '/' } = instance.service;
  const inside = posix.resolve(working_dir, program);
  const mount = volumes.findLast(({ type, target }) => type === 'bind' && isWithin(target, inside));
  return mount?.source === undefined ? program : join(mount.source, posix.relative(mount.target, inside));
}
