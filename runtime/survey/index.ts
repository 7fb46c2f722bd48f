/** Finds the members of a cluster whose file does not show them, by looking at its running containers. */
import type { Codec } from '../../codecs/codec.ts';
import type { Target } from '../../targets/target.ts';
import type { Instance } from '../../compose/cluster/instances.ts';
import { isIdle, launchOf } from '../../compose/cluster/launch.ts';
import type { ComposeModel } from '../../compose/project.ts';
import { isCluster } from '../../compose/cluster/recognition.ts';
import type { Recognition } from '../../compose/cluster/recognition.ts';
import { recogniseProcesses } from './by-processes.ts';
import { callsAmong, recogniseProtocol } from './by-protocol.ts';
import type { Sighting, SurveySite } from './site.ts';

/** A start script may sleep or wait for its peers, and shows no change meanwhile. */
const LONGEST_LULL_MS = 20_000;
const LONGEST_SURVEY_MS = 120_000;

export interface SurveyCandidates {
  readonly instances: readonly Instance[];
  readonly model: ComposeModel;
  readonly targets: readonly Target[];
  readonly codecs: readonly Codec[];
}

/** The instances that run a member's image, and may be members too: no flag in the file says what they do. */
export function lookalikesOf({ members }: Recognition, { instances, model }: SurveyCandidates): string[] {
  const imageOf = ({ service }: Instance): string => JSON.stringify(service.image ?? service.build);
  const images = instances.filter(({ name }) => members.has(name)).map(imageOf);
  return instances
    .filter((instance) => !members.has(instance.name) && images.includes(imageOf(instance)))
    .filter(({ service }) => {
      const launch = launchOf(service, model);
      const showsItsJob = isIdle(launch) || launch.words.some((word) => word.startsWith('-'));
      return service.network_mode === undefined && !showsItsJob;
    })
    .map(({ name }) => name);
}

/** Looks again and again until all has settled: at the processes, and if those say nothing, at the first bytes of their connections. */
export async function survey(
  site: SurveySite,
  search: SurveyCandidates,
  signal: AbortSignal,
): Promise<Recognition[]> {
  const paths = new Set<string>();
  const began = performance.now();
  let last = { view: '', since: began, isOverheard: false };
  for (;;) {
    signal.throwIfAborted();
    const running = await site.running();
    const sightings = await lookAtAll(site, running, [...paths]);
    const systems = recogniseProcesses(search.targets, sightings, paths);
    const [found] = systems;
    const now = performance.now();
    const view = JSON.stringify([
      running,
      [...paths],
      systems.map(({ members }) => [...members.keys()]),
      callsAmong(sightings),
    ]);
    const isSteady = view === last.view;
    if (!isSteady) last = { view, since: now, isOverheard: false };

    const isLate = now - last.since > LONGEST_LULL_MS || now - began > LONGEST_SURVEY_MS;
    const isStarting = (name: string): boolean =>
      running.includes(name) && !sightings.get(name)?.listeners.length;
    const isComplete = (cluster: Recognition): boolean => !lookalikesOf(cluster, search).some(isStarting);
    if (found && isCluster(found)) {
      if (isLate || (isSteady && isComplete(found))) return systems;
    } else if (isSteady && !last.isOverheard) {
      last.isOverheard = true;
      const heard = await recogniseProtocol(site, sightings, search);
      if (heard && isCluster(heard)) return [heard];
    }
    if (isLate || running.length < 2) return systems;
  }
}

async function lookAtAll(
  site: SurveySite,
  instances: readonly string[],
  paths: readonly string[],
): Promise<Map<string, Sighting>> {
  const looks = instances.map(async (name) => {
    const sighting = await site.look(name, paths);
    return sighting ? [[name, sighting] as const] : [];
  });
  return new Map((await Promise.all(looks)).flat());
}
