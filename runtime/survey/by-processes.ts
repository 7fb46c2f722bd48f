import type { Launch, Target } from '../../targets/target.ts';
import { recognise } from '../../compose/cluster/recognition.ts';
import type { Recognised, Recognition } from '../../compose/cluster/recognition.ts';
import type { Listener, Sighting } from './site.ts';

/** Reads the settings from the processes that listen. The paths that this would have to read are added to `paths`. */
export function recogniseProcesses(
  candidates: readonly Target[],
  sightings: ReadonlyMap<string, Sighting>,
  paths: Set<string>,
): Recognition[] {
  const launchOf = ({ words, environment, files }: Listener): Launch => ({
    words,
    environment,
    filesAt(path) {
      paths.add(path);
      return new Map(Object.entries(files[path] ?? {}));
    },
  });
  const launches = [...sightings].map(([name, { listeners }]) => [name, listeners.map(launchOf)] as const);
  return recognise(candidates, new Map(launches)).map(({ target, members }) => ({
    target,
    members: new Map(
      [...members].map(([name, settings]) => [name, forAnyStart(settings, sightings.get(name))]),
    ),
  }));
}

/** The address and host name that the engine gave a container are not those that it gets next time. */
function forAnyStart(settings: Recognised, sighting?: Sighting): Recognised {
  const given = [sighting?.hostname, ...(sighting?.addresses ?? [])];
  return {
    ...settings,
    peers: settings.peers.map((peer) => (given.includes(peer.host) ? { port: peer.port } : peer)),
  };
}
