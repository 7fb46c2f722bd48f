/** Rounds that start from the data of a running `up`, and leave that cluster to serve on. */
import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join, relative } from 'node:path';
import { LIVE_DATA_FOLDER } from '../campaign/run-folder.ts';
import type { RunFolder } from '../campaign/run-folder.ts';
import type { Cluster } from '../compose/cluster.ts';
import { execute } from '../compose/programs.ts';
import { startingFrom } from '../compose/saved-data.ts';
import { InputError } from '../model/errors.ts';
import { RemoteControl } from './control/client.ts';
import type { ClusterOptions } from './options.ts';

/** The options, completed from the `up` that they name. `fromLive` is then its run folder. */
export async function withLiveSettings(options: ClusterOptions): Promise<ClusterOptions> {
  const { fromLive, signal } = options;
  if (!fromLive) return options;
  const live = await new RemoteControl(
    fromLive === true ? undefined : fromLive,
    signal,
    '--from-live',
  ).status();
  return {
    ...options,
    fromLive: live.out,
    compose: options.compose?.length ? options.compose : live.compose.map((file) => relative('.', file)),
    runtime: options.runtime ?? live.runtime,
  };
}

/** Refuses data that is not there, or is another cluster's, before anything is paused or started. */
export async function checkData({ fromLive, data, signal }: ClusterOptions, cluster: Cluster): Promise<void> {
  if (typeof fromLive === 'string') {
    const { system, members } = await new RemoteControl(fromLive, signal).status();
    const running = `${system} on ${members
      .map(({ node }) => node)
      .toSorted()
      .join(', ')}`;
    const described = `${cluster.target.name} on ${cluster.members
      .map(({ name }) => name)
      .toSorted()
      .join(', ')}`;
    if (running !== described) {
      throw new InputError(`--from-live: ${fromLive} runs ${running}, but the Compose file has ${described}`);
    }
  } else if (data !== undefined) {
    if (!existsSync(data)) throw new InputError(`${data}: the data that the rounds start from is not there`);
    startingFrom(cluster, data);
  }
}

/** The cluster as the rounds run it. A live one's data is copied into the run folder, where its findings can find it. */
export async function withData(
  options: ClusterOptions,
  cluster: Cluster,
  folder: RunFolder,
): Promise<Cluster> {
  const { fromLive, signal, logger } = options;
  let { data } = options;
  if (typeof fromLive === 'string') {
    const { path, pausedMs } = await new RemoteControl(fromLive, signal).copy();
    data = join(folder.path, LIVE_DATA_FOLDER);
    // Unlike a rename, this crosses file systems, and it keeps a log that is mostly zeros small.
    await execute('mv', ['--', path, data]);
    logger?.info(`copied the data of ${fromLive} into ${data}; its members were paused for ${pausedMs} ms`);
  }
  if (data === undefined) return cluster;
  return { ...startingFrom(cluster, data), keyspace: `conan-proxy/${randomBytes(4).toString('hex')}/` };
}
