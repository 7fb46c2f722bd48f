import type { Cluster } from '../deployment/deployment.ts';
import { InputError } from '../model/errors.ts';
import { findName, unknownName } from '../model/parsing/names.ts';
import { COMMAND_WORKLOAD, MIX_SIGN, NO_WORKLOAD } from '../workloads/names.ts';

/** For one round. Unless one is named, it is the system's first, beside the user's programs if there are both. */
export function chooseWorkload(cluster: Cluster, typed?: string): string {
  const [first, ...rest] = chooseWorkloads(cluster, typed);
  return rest.includes(COMMAND_WORKLOAD) ? first + MIX_SIGN + COMMAND_WORKLOAD : first;
}

/** Whether a workload can run beside others. */
export function isMixable(name: string, { target }: Cluster): boolean {
  return name in target.workloads || name === COMMAND_WORKLOAD;
}

/** The named workload or mix, or else all that can run on the cluster. Never none. */
export function chooseWorkloads(cluster: Cluster, typed?: string): [string, ...string[]] {
  const { deployment, target, members } = cluster;
  if (typed?.includes(MIX_SIGN) && !(typed in target.workloads)) return [chooseMix(cluster, typed)];
  const usersOwn = deployment.settings.commands ? [COMMAND_WORKLOAD] : [];
  const builtIn = Object.keys(target.workloads);
  const known = [
    ...builtIn,
    ...usersOwn,
    ...(typed !== undefined && builtIn.length > 0 ? [NO_WORKLOAD] : []),
  ];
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
    throw obstacle.service.error(`the workload cannot use ${obstacle.name}: ${obstacle.problem}`);
  }
  throw deployment.settingError(
    [],
    `a round needs a workload: name your own programs under "commands" in x-conan`,
  );
}

function chooseMix(cluster: Cluster, typed: string): string {
  const names = typed.split(MIX_SIGN).map((part) => chooseWorkloads(cluster, part.trim())[0]);
  const loner = names.find((name) => !isMixable(name, cluster));
  if (loner !== undefined) throw new InputError(`the workload ${loner} cannot run beside another`);
  return [...new Set(names)].join(MIX_SIGN);
}

/** Why our own clients cannot use the cluster, if they cannot. */
export function clientProblemOf({ target, members }: Cluster): string | undefined {
  if (Object.keys(target.workloads).length === 0) return `the system "${target.name}" has none`;
  return members.flatMap(({ name, client }) =>
    'problem' in client ? `ours cannot use ${name}: ${client.problem}` : [],
  )[0];
}
