/** Which programs or images a cluster runs. */
import { hash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { posix } from 'node:path';
import type { Program } from '../../model/carried-cluster.ts';
import type { RuntimeName } from '../../model/cluster.ts';
import type { Cluster } from '../cluster.ts';
import { connectToEngine, ignoreStatus, NOT_FOUND } from '../docker/engine.ts';
import type { Instance } from '../instances.ts';
import { launchOf } from '../launch.ts';
import { commandOf } from '../local/support.ts';
import { mountedFiles } from '../mounted-files.ts';
import { findProgram } from '../programs.ts';

const BUILT = 'an image built by the run';

export async function programsOf(cluster: Cluster, runtime: RuntimeName): Promise<Program[]> {
  const servicesByName = new Map<string, Set<string>>();
  for (const instance of [...cluster.members, ...cluster.others]) {
    const names = runtime === 'docker' ? [instance.service.image ?? BUILT] : pathsRunBy(instance, cluster);
    for (const name of names) {
      servicesByName.set(name, (servicesByName.get(name) ?? new Set<string>()).add(instance.serviceName));
    }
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

/** What a shell or a mounted script starts, where that shows, and otherwise the command itself. */
function pathsRunBy(instance: Instance, cluster: Cluster): string[] {
  const { service } = instance;
  const { model } = cluster.project;
  const [program] = commandOf(instance, cluster);
  const scriptsAt = (path: string): string[] => [...mountedFiles(service, model, path).values()];
  const { words } = launchOf(service, model);
  const scripts = words
    .slice(0, 2)
    .flatMap(scriptsAt)
    .filter((text) => !text.includes('\0'));
  const isMounted = (path: string): boolean =>
    (service.volumes ?? []).some(({ target }) =>
      `${posix.resolve(service.working_dir ?? '/', path)}/`.startsWith(`${target}/`),
    );
  if (!/^(\w{0,2}sh|env)$/.test(posix.basename(program)) && !isMounted(program)) return [program];

  const known = Object.keys(cluster.target.debianPackages ?? {});
  const all = [
    ...words,
    ...scripts.flatMap(
      (script) => launchOf({ ...service, entrypoint: null, command: ['sh', '-c', script] }, model).words,
    ),
  ];
  const started = all.filter(
    (word, index) =>
      index === 0 ||
      all[index - 1] === 'exec' ||
      [cluster.target.name, ...known].some((name) => posix.basename(word).startsWith(name)),
  );
  const paths = started
    .filter((word) => !word.includes('/') || !isMounted(word))
    .flatMap((word) => findProgram(word) ?? []);
  return paths.length > 0 ? paths : [program];
}
