import type { Cluster } from '../compose/cluster.ts';
import { InputError } from '../model/errors.ts';
import { findName, unknownName } from '../model/names.ts';
import { COMMAND_WORKLOAD } from './agent/driver.ts';

/** The named workload, or else all that can run on the cluster, with the default first. Never none. */
export function chooseWorkloads(
  { project, target, members }: Cluster,
  typed?: string,
): [string, ...string[]] {
  const usersOwn = project.settings.commands ? [COMMAND_WORKLOAD] : [];
  const known = [...usersOwn, ...Object.keys(target.workloads)];
  const wanted = typed === undefined ? undefined : findName(typed, known);
  if (typed !== undefined && wanted === undefined) {
    throw new InputError(unknownName(`${target.name} workload`, typed, known));
  }

  const [obstacle] = members.flatMap((member) =>
    'problem' in member.client ? [{ ...member, ...member.client }] : [],
  );
  const [first, ...rest] = (obstacle ? usersOwn : known).filter((name) => name === (wanted ?? name));
  if (first !== undefined) return [first, ...rest];
  if (obstacle && known.length > 0) {
    throw project.error(
      ['services', obstacle.serviceName],
      `the workload cannot use ${obstacle.name}: ${obstacle.problem}`,
    );
  }
  throw project.error(
    ['x-conan'],
    `a round needs a workload: name your own programs under "commands" in x-conan`,
  );
}
