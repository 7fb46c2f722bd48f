import { recognise, type Recognition } from '../../deployment/detection/recognition.ts';
import type { Recognised } from '../../deployment/service.ts';
import type { Launch, Target } from '../../targets/target.ts';
import type { ContainerState, Listener } from './inspector.ts';

/** Reads the settings from the processes that listen. The paths that this would have to read are added to `paths`. */
export function recogniseProcesses(
  candidates: readonly Target[],
  states: ReadonlyMap<string, ContainerState>,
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
  const launches = [...states].map(([name, { listeners }]) => [name, listeners.map(launchOf)] as const);
  return recognise(candidates, new Map(launches)).map(({ target, members }) => ({
    target,
    members: new Map(
      [...members].map(([name, settings]) => [name, withoutGeneratedHosts(settings, states.get(name))]),
    ),
  }));
}

/** The address and host name that the engine gave a container are not those that it gets next time. */
function withoutGeneratedHosts(settings: Recognised, state?: ContainerState): Recognised {
  const given = [state?.hostname, ...(state?.addresses ?? [])];
  return {
    ...settings,
    peers: settings.peers.map((peer) => (given.includes(peer.host) ? { port: peer.port } : peer)),
  };
}
