/** Rounds that start from the data of a running `up`, and leave that cluster to serve on. */
import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import { LIVE_DATA_FOLDER } from '../../campaign/store/run-folder.ts';
import type { Cluster } from '../../deployment/deployment.ts';
import { execute } from '../../runtime/host/programs.ts';
import { startingFrom } from '../../runtime/data/saved-data.ts';
import { InputError } from '../../model/errors.ts';
import { byName } from '../../model/parsing/names.ts';
import type { LiveStatus } from '../../report/text/live.ts';
import { RemoteControl } from '../control/client.ts';
import type { ClusterOptions, PrepareOptions } from '../options.ts';

/** The `up` that the options name, if they name one, and the options completed from it. */
export async function findLive(
  given: PrepareOptions,
): Promise<{ options: PrepareOptions; live?: LiveStatus }> {
  const { fromLive, signal } = given;
  if (!fromLive) return { options: given };
  const control = new RemoteControl(fromLive === true ? undefined : fromLive, signal, '--from-live');
  const [live, cluster] = await Promise.all([control.status(), control.project()]);
  const composeFiles = live.compose.map((file) => relative('.', file));
  const options = {
    ...given,
    compose: given.compose?.length ? given.compose : composeFiles,
    runtime: given.runtime ?? live.runtime,
    // Without the variables of the `up`, its data might be given to another program.
    saved: { cluster, file: live.out, composeFiles, attachments: live.out },
  };
  return { options, live };
}

/** Where the rounds will find their data, if they have any. What does not fit the cluster is refused. */
export function dataFor(cluster: Cluster, { data }: ClusterOptions, live?: LiveStatus): string | undefined {
  if (live) {
    const describe = (system: string, nodes: string[]): string =>
      `${system} on ${nodes.sort(byName).join(', ')}`;
    const running = describe(
      live.system,
      live.members.map(({ node }) => node),
    );
    const written = describe(
      cluster.target.name,
      cluster.members.map(({ name }) => name),
    );
    if (running === written) return LIVE_DATA_FOLDER;
    throw new InputError(`--from-live: ${live.out} runs ${running}, but the Compose file has ${written}`);
  }
  if (data === undefined) return undefined;
  if (!existsSync(data)) throw new InputError(`${data}: the data that the rounds start from is not there`);
  // For its error, if a member's data is missing.
  startingFrom(cluster, data);
  return resolve(data);
}

/** The cluster as the rounds run it. A live one's data is first copied to `data` in the run folder, and so stays with the findings. */
export async function withData(
  cluster: Cluster,
  data: string,
  options: ClusterOptions,
  live?: LiveStatus,
): Promise<Cluster> {
  if (live) {
    const { path, pausedMs } = await new RemoteControl(live.out, options.signal).copy();
    // Unlike a rename, this crosses file systems, and it keeps a log that is mostly zeros small.
    await execute('mv', ['--', path, data]);
    options.logger?.info(`copied the data of ${live.out}, whose members were paused for ${pausedMs} ms`);
  }
  return { ...startingFrom(cluster, data), keyspace: `conan-proxy/${randomBytes(4).toString('hex')}/` };
}
