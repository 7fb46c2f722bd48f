/** Finds the members of a cluster whose file does not show them, by looking at its running containers. */
import type { Deployment } from '../../deployment/deployment.ts';
import { isCluster, possibleMembersOf } from '../../deployment/detection/recognition.ts';
import type { Candidates, Recognition } from '../../deployment/detection/recognition.ts';
import { checkCopyable } from '../data/bind-copies.ts';
import { Workspace } from '../host/workspace.ts';
import type { Runtime, StartOptions } from '../runtime.ts';
import { recogniseProcesses } from './by-processes.ts';
import { connectionsAmong, recogniseProtocol } from './by-protocol.ts';
import type { Inspector } from './inspector.ts';

/** A start script may sleep or wait for its peers, and shows no change meanwhile. */
const LONGEST_UNCHANGED_MS = 20_000;
const LONGEST_SURVEY_MS = 120_000;

/** Starts the services once, to find the members among them. All that it starts is gone when it answers. */
export async function survey(
  deployment: Deployment,
  candidates: Candidates,
  { name, openInspector }: Runtime,
  { logger, signal }: Pick<StartOptions, 'logger' | 'signal'>,
): Promise<Recognition[]> {
  if (!openInspector) return [];
  checkCopyable(deployment);
  logger.info('the file does not show all the members, so its services are started once to look for them');
  return Workspace.with({ out: deployment.folder, runtime: name }, logger, async (workspace) => {
    const options = { workspace, publishesPorts: false, isInMemory: false, logger, signal };
    return pollForMembers(await openInspector(deployment, options), candidates, signal);
  });
}

/** Inspects the processes until nothing changes. If they match no system, goes by the handshakes of their connections. */
async function pollForMembers(
  inspector: Inspector,
  candidates: Candidates,
  signal: AbortSignal,
): Promise<Recognition[]> {
  const paths = new Set<string>();
  const began = performance.now();
  let last = { view: '', since: began, wasCaptured: false };
  for (;;) {
    signal.throwIfAborted();
    const running = await inspector.running();
    const inspected = await Promise.all(running.map((name) => inspector.inspect(name, [...paths])));
    const states = new Map(
      running.flatMap((name, index) => (inspected[index] ? [[name, inspected[index]]] : [])),
    );
    const systems = recogniseProcesses(candidates.targets, states, paths);
    const [found] = systems;
    const now = performance.now();
    const memberNames = systems.map(({ members }) => [...members.keys()]);
    const view = JSON.stringify([running, [...paths], memberNames, connectionsAmong(states)]);
    const isSteady = view === last.view;
    if (!isSteady) last = { view, since: now, wasCaptured: false };

    const isLate = now - last.since > LONGEST_UNCHANGED_MS || now - began > LONGEST_SURVEY_MS;
    const isStarting = (name: string): boolean =>
      running.includes(name) && !states.get(name)?.listeners.length;
    const isComplete = (cluster: Recognition): boolean =>
      !possibleMembersOf(cluster, candidates).some(isStarting);
    if (found && isCluster(found)) {
      if (isLate || (isSteady && isComplete(found))) return systems;
    } else if (isSteady && !last.wasCaptured) {
      last.wasCaptured = true;
      const byProtocol = await recogniseProtocol(inspector, states, candidates);
      if (byProtocol && isCluster(byProtocol)) return [byProtocol];
    }
    if (isLate || running.length < 2) return systems;
  }
}
