/** The state-change points of a cluster: those of every system, its own system's, and those in `x-conan`. */
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import type { Cluster } from '../deployment/deployment.ts';
import { monitorEndpoints } from '../runtime/network/monitor-address.ts';
import type { Link } from '../model/cluster.ts';
import { LEADER_EVENTS } from '../model/sequence/leader.ts';
import { DEFAULT_WEIGHT } from '../model/settings/points.ts';
import type { StateChange } from '../model/records/trace.ts';
import type { MonitorPlan } from '../proxy/observation/monitor-service.ts';
import { protocolOf } from '../protocols/index.ts';
import { needsReports } from '../protocols/roles.ts';
import type { LogPoint } from '../targets/target.ts';

/** A member's process ended without our doing. */
export const EXIT_POINT = 'exit';

const EXIT_WEIGHT = 10;

const PROTO_PATH = join(
  createRequire(import.meta.url).resolve('conan-proxy/package.json'),
  '../clients/monitor.proto',
);

interface Point {
  readonly point: string;
  readonly source: StateChange['source'];
  readonly weight: number;
  readonly pattern?: RegExp;
}

/** Every known point, with its weight in a round's fitness. */
export function weightsOf(cluster: Cluster): Record<string, number> {
  return Object.fromEntries(pointsOf(cluster).map(({ point, weight }) => [point, weight]));
}

export function logPointsOf(cluster: Cluster): LogPoint[] {
  return pointsOf(cluster).flatMap(({ point, pattern, weight }) =>
    pattern ? { point, pattern, weight } : [],
  );
}

/** The points that members are expected to print or report. */
export function reportedPointsOf(cluster: Cluster): string[] {
  return pointsOf(cluster).flatMap(({ point, source }) => (['log', 'client'].includes(source) ? point : []));
}

export function monitorPlanOf(cluster: Cluster, links: readonly Link[]): MonitorPlan {
  const points = pointsOf(cluster);
  return {
    proto: readFileSync(PROTO_PATH, 'utf8'),
    endpoints: monitorEndpoints(links),
    nodeByAddress: Object.fromEntries(links.map(({ dialerAddress, dialer }) => [dialerAddress, dialer])),
    taken: points.filter(({ source }) => source !== 'client').map(({ point }) => point),
    declared: points.filter(({ source }) => source === 'client').map(({ point }) => point),
  };
}

function pointsOf({ target, deployment }: Cluster): Point[] {
  const { stateChanges } = protocolOf(target.codec);
  let points: Point[] = [
    ...Object.entries(stateChanges).map(([point, weight]) => ({ point, weight, source: 'wire' as const })),
    ...target.logPoints.map((point) => ({ ...point, source: 'log' as const })),
    { point: EXIT_POINT, weight: EXIT_WEIGHT, source: 'process' },
  ];
  for (const [point, { weight, log }] of Object.entries(deployment.settings.points ?? {})) {
    const builtIn = points.find((known) => known.point === point);
    const tellsRole = LEADER_EVENTS.includes(point) && needsReports(target.codec);
    // The oracles trust these points, so a line of output must not be able to make one.
    if (log && builtIn && builtIn.source !== 'log' && !tellsRole) {
      const cause = `"${point}" is a built-in point that comes from the ${builtIn.source}; give the log pattern another name`;
      throw deployment.settingError(['points', point, 'log'], cause);
    }
    const declared: Point = {
      point,
      source: log ? 'log' : (builtIn?.source ?? 'client'),
      weight: weight ?? builtIn?.weight ?? DEFAULT_WEIGHT,
      pattern: log ?? builtIn?.pattern,
    };
    points = builtIn ? points.with(points.indexOf(builtIn), declared) : [...points, declared];
  }
  return points;
}
