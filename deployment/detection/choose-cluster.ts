/** A run tests one whole cluster, and a file may hold several. */
import type { Deployment } from '../deployment.ts';
import { serviceNamesOf, type Instance } from '../service.ts';
import { isClosed, likelyGroups, linkedGroups, listsAsPeer, serversOf } from './groups.ts';
import { howToName, type Recognition } from './recognition.ts';

/** The cluster that `x-conan` names, or else the only one. The likeliest system comes first. */
export function chooseCluster(
  systems: readonly [Recognition, ...Recognition[]],
  deployment: Deployment,
): Recognition {
  const { members } = deployment.settings;
  if (!members) return onlyCluster(systems, deployment) ?? systems[0];
  const named = deployment.instances.filter(({ service }) => members.includes(service.name));
  const system = systems.find((each) => named.some(({ name }) => each.members.has(name))) ?? systems[0];
  checkNamed(named, system, deployment);
  return system;
}

/** Lone servers, such as one for discovery, do not count as clusters. Nothing, if no system has two servers. */
function onlyCluster(systems: readonly Recognition[], deployment: Deployment): Recognition | undefined {
  const groups = systems
    .filter(({ members }) => members.size > 1)
    .flatMap((system) =>
      likelyGroups(serversOf(system, deployment.instances)).map((group) => ({ ...system, group })),
    );
  const [likeliest] = groups;
  if (!likeliest) return undefined;
  const clusters = groups.filter(({ group }) => group.length > 1);
  const [first, second] = clusters;
  if (!first) {
    const lone = namesOf(groups.flatMap(({ group }) => group));
    const cause = `each of ${lone} is a cluster of its own, with no peer traffic to test. If something else joins them, name them:`;
    throw deployment.error(cause + howToName(likeliest.target.name));
  }
  if (second) {
    const listed = clusters.map(({ target, group }) => `${target.name} on ${namesOf(group)}`).join('; ');
    const cause = `the file has ${clusters.length} clusters: ${listed}. Name the one to test, such as:`;
    throw deployment.error(cause + howToName(first.target.name, serviceNamesOf(first.group)));
  }
  const isChosen = (name: string): boolean => first.group.some((server) => server.name === name);
  return { target: first.target, members: new Map([...first.members].filter(([name]) => isChosen(name))) };
}

/** Checks that the named members are one whole cluster. A peer that the file does not show is caught at run time. */
function checkNamed(named: readonly Instance[], system: Recognition, deployment: Deployment): void {
  const isNamed = ({ name }: Instance): boolean => named.some((each) => each.name === name);
  const servers = serversOf(system, deployment.instances);
  const groups = linkedGroups(servers).filter((group) => group.some(isNamed));

  const separate = groups.filter((group) => isClosed(group, servers));
  if (separate.length > 1) {
    const cause = `these are ${separate.length} clusters, and a run tests one: ${separate.map(namesOf).join('; ')}`;
    throw deployment.settingError(['members'], cause);
  }
  const isPeer = (other: Instance): boolean =>
    groups.flat().some((server) => server.name === other.name || listsAsPeer(server, other));
  const leftOut = deployment.instances.filter((other) => !isNamed(other) && isPeer(other));
  if (leftOut.length > 0) {
    const cause = `the cluster also has ${namesOf(leftOut)}, whose traffic would bypass the proxy. Name all its members:`;
    const whole = serviceNamesOf([...named, ...leftOut]);
    throw deployment.settingError(['members'], cause + howToName(system.target.name, whole));
  }
}

function namesOf(instances: readonly Instance[]): string {
  return instances.map(({ name }) => name).join(', ');
}
