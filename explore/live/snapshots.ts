/** What an exploration needs of a running router, taken in either way. A `givenTable` replaces the router's own. */
import { spawnSync } from 'node:child_process';
import { formatPrefix, type Route } from '../../model/bgp.ts';
import { EnvironmentError } from '../../model/errors.ts';
import { requireBird } from '../bird-program.ts';
import type { Exploration } from '../exploration.ts';
import type { PrefixRules } from '../oracle/rules.ts';
import { replayCheckpoint } from '../replay/index.ts';
import type { Peering } from '../router.ts';
import { RoutingTable, type TableRoute } from '../table.ts';
import { forkCheckpoint } from './fork/index.ts';
import type { SupervisorClient } from './fork/supervisor-client.ts';
import type { ShownRoute } from './birdc/shown-routes.ts';
import { dumpRoutes, showRoas, showRoutes, tablesOf } from './birdc/tables.ts';
import type { RunningRouter } from './running-router.ts';

export interface Snapshot extends Required<Omit<Exploration, keyof PrefixRules | 'peer' | 'signal'>> {
  readonly readyMs: number;
  readonly pausedMs?: number;
  release?(): Promise<void>;
}

export async function snapshotByFork(
  { pid, version, router, peering, peerings, sent }: RunningRouter,
  supervisor: SupervisorClient,
  isIdle: boolean,
  givenTable?: RoutingTable,
): Promise<Snapshot> {
  const peer = peering.name;
  const refusal = (cause: string): Error => new EnvironmentError(`${cause}; use --checkpoint replay`);
  if (pid === undefined) throw refusal("cannot see the router's process, which takes root on most machines");
  if (!version.startsWith('2.')) throw refusal(`only BIRD 2 can be forked, and this is BIRD ${version}`);
  if (!peerings.some(({ name, isEstablished }) => name === peer && isEstablished)) {
    throw refusal(`the peering ${peer} is not established, so a fork would not have it either`);
  }
  const neighbours = peerings.flatMap(({ remote }) => remote ?? []);
  const checkpoint = await forkCheckpoint(supervisor, { pid, neighbours, isIdle });
  const release = (): Promise<void> => checkpoint.release();
  try {
    const tables = tablesOf(router, peering);
    const clone = await checkpoint.clone(peer);
    const observed = sent.get(peer) ?? asIfSent(await showRoutes(clone.control, tables, peer), peering);
    const roas = await showRoas(clone.control, router);
    const table = givenTable ?? new RoutingTable(await dumpRoutes(clone, tables));
    await clone.close();
    return { ...checkpoint.frozen, router, checkpoint, table, observed, roas, release };
  } catch (error) {
    await release();
    throw error;
  }
}

export async function snapshotByReplay(
  { control, version, router, peering, sent }: RunningRouter,
  warn: (text: string) => void,
  givenTable?: RoutingTable,
): Promise<Snapshot> {
  const peer = peering.name;
  const ours = spawnSync(requireBird(), ['--version'], { encoding: 'utf8' });
  if (!ours.stderr.trim().endsWith(version)) {
    warn(`the router is BIRD ${version}, but its clone is the bird on PATH: ${ours.stderr.trim()}`);
  }
  const began = performance.now();
  const shown = await showRoutes(control, tablesOf(router, peering), givenTable ? peer : undefined);
  const table = givenTable ?? new RoutingTable(withSources(shown, sent, peer));
  const roas = await showRoas(control, router);
  const observed = sent.get(peer) ?? asIfSent(shown, peering);
  const checkpoint = replayCheckpoint(router, table, roas);
  return { router, checkpoint, table, observed, roas, readyMs: performance.now() - began };
}

/** The peer's routes, less the local preference that the router gives to all that come from outside its AS. */
function asIfSent(shown: readonly ShownRoute[], { name, localAs, remoteAs }: Peering): Route[] {
  return shown
    .filter(({ protocol }) => protocol === name)
    .map(({ prefix, attributes }) => ({
      prefix,
      attributes: localAs === remoteAs ? attributes : { ...attributes, localPreference: undefined },
    }));
}

/**
 * The router says which routes it holds. Those that the proxy saw can enter the clone as they entered the router.
 * The explored peer's own are marked too, since a witness replaces them and does not compete with them.
 */
function withSources(shown: readonly ShownRoute[], sent: RunningRouter['sent'], peer: string): TableRoute[] {
  const byPrefix = (routes: readonly Route[]): Map<string, Route> =>
    new Map(routes.map((route) => [formatPrefix(route.prefix), route]));
  const seen = new Map([...sent].map(([protocol, routes]) => [protocol, byPrefix(routes)]));
  return shown.map(({ protocol, prefix, attributes }) => {
    const original = seen.get(protocol)?.get(formatPrefix(prefix));
    const from = original || protocol === peer ? protocol : undefined;
    return { prefix, attributes: original?.attributes ?? attributes, from };
  });
}
