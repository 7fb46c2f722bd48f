/** A run tests one whole cluster, and a file may hold several. */
import { isClosed, likelyGroups, linkedGroups, listsAsPeer, serversOf } from './groups.ts';
import type { Instance } from './instances.ts';
import type { Project } from '../project.ts';
import { howToName } from './recognition.ts';
import type { Recognition } from './recognition.ts';

/** The cluster that `x-conan` names, or else the only one. The likeliest system comes first. */
export function chooseCluster(
  systems: readonly [Recognition, ...Recognition[]],
  instances: readonly Instance[],
  project: Project,
): Recognition {
  const { members } = project.settings;
  if (!members) return onlyCluster(systems, instances, project) ?? systems[0];
  const named = instances.filter(({ serviceName }) => members.includes(serviceName));
  const system = systems.find((each) => named.some(({ name }) => each.members.has(name))) ?? systems[0];
  checkNamed(named, system, instances, project);
  return system;
}

/** A lone server beside it, as one for discovery, is no rival. Nothing, if no system has two servers. */
function onlyCluster(
  systems: readonly Recognition[],
  instances: readonly Instance[],
  project: Project,
): Recognition | undefined {
  const groups = systems
    .filter(({ members }) => members.size > 1)
    .flatMap((system) => likelyGroups(serversOf(system, instances)).map((group) => ({ ...system, group })));
  const [likeliest] = groups;
  if (!likeliest) return undefined;
  const clusters = groups.filter(({ group }) => group.length > 1);
  const [first, second] = clusters;
  if (!first) {
    const lone = namesOf(groups.flatMap(({ group }) => group));
    const cause = `each of ${lone} is a cluster of its own, with no peer traffic to test. If something else joins them, name them:`;
    throw project.error(['services'], cause + howToName(likeliest.target.name));
  }
  if (second) {
    const listed = clusters.map(({ target, group }) => `${target.name} on ${namesOf(group)}`).join('; ');
    const cause = `the file has ${clusters.length} clusters: ${listed}. Name the one to test, such as:`;
    throw project.error(['services'], cause + howToName(first.target.name, servicesOf(first.group)));
  }
  const isChosen = (name: string): boolean => first.group.some((server) => server.name === name);
  return { target: first.target, members: new Map([...first.members].filter(([name]) => isChosen(name))) };
}

/** What the file does not show is left to the watch for strangers. */
function checkNamed(
  named: readonly Instance[],
  system: Recognition,
  instances: readonly Instance[],
  project: Project,
): void {
  const isNamed = ({ name }: Instance): boolean => named.some((each) => each.name === name);
  const servers = serversOf(system, instances);
  const groups = linkedGroups(servers).filter((group) => group.some(isNamed));

  const separate = groups.filter((group) => isClosed(group, servers));
  if (separate.length > 1) {
    const cause = `these are ${separate.length} clusters, and a run tests one: ${separate.map(namesOf).join('; ')}`;
    throw project.error(['x-conan', 'members'], cause);
  }
  const isPeer = (other: Instance): boolean =>
    groups.flat().some((server) => server.name === other.name || listsAsPeer(server, other));
  const leftOut = instances.filter((other) => !isNamed(other) && isPeer(other));
  if (leftOut.length > 0) {
    const cause = `the cluster also has ${namesOf(leftOut)}, whose traffic would bypass the proxy. Name all its members:`;
    const whole = servicesOf([...named, ...leftOut]);
    throw project.error(['x-conan', 'members'], cause + howToName(system.target.name, whole));
  }
}

function namesOf(instances: readonly Instance[]): string {
  return instances.map(({ name }) => name).join(', ');
}

function servicesOf(instances: readonly Instance[]): string[] {
  return [...new Set(instances.map(({ serviceName }) => serviceName))];
}
