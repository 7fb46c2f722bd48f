/** The process that explores a running router, once or again and again. */
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { InputError, messageOf } from '../../model/errors.ts';
import { exploreRouter } from '../exploration.ts';
import { readTable } from '../files/table.ts';
import type { ExplorationResult } from '../result.ts';
import { KeeperLine } from './fork/keeper-line.ts';
import type { ExplorerMessage, LiveOrder } from './order.ts';
import { yieldCpu } from './priority.ts';
import { snapshotByFork, snapshotByReplay } from './snapshots.ts';
import type { Wishes } from './snapshots.ts';
import { Visitor } from './visit.ts';
import type { Visit } from './visit.ts';

const warned = new Set<string>();

function tell(message: ExplorerMessage): Promise<unknown> {
  return new Promise((resolve) => process.send?.(message, resolve));
}

function warn(text: string): void {
  if (!warned.has(text)) void tell({ kind: 'warning', text });
  warned.add(text);
}

/** With a keeper the checkpoint is a fork, and otherwise a replay. */
async function exploreOnce(
  visit: Visit,
  wishes: Wishes,
  { rules }: LiveOrder,
  keeper?: KeeperLine,
): Promise<ExplorationResult> {
  const snapshot = await (keeper ? snapshotByFork(visit, wishes, keeper) : snapshotByReplay(visit, wishes));
  try {
    const { checkpoint, table, observed, readyMs, pausedMs } = snapshot;
    const sizes = { prefixes: table.size, observed: observed.length };
    await tell({ kind: 'checkpoint', checkpoint: checkpoint.kind, ...sizes, readyMs, pausedMs });
    return await exploreRouter({ router: visit.router, peer: wishes.peer, ...rules, ...snapshot });
  } finally {
    await snapshot.release?.();
  }
}

/** A router that restarts or loses its peer is no reason to stop watching it. Only news is told. */
async function watch(
  explore: () => Promise<ExplorationResult>,
  order: LiveOrder,
  pauseMs: number,
): Promise<never> {
  for (let told: string | undefined; ; await sleep(pauseMs)) {
    const result = await explore().catch((error: unknown) => {
      if (told === undefined && error instanceof InputError) throw error;
      return unexplored(order, messageOf(error));
    });
    const { verdict, leakingPrefixes, divergences, unknowns, findings, wrongOrigins } = result;
    const found = [...findings, ...wrongOrigins].map(({ check, ranges }) => [check, ranges]);
    const gist = JSON.stringify([verdict, leakingPrefixes, divergences, unknowns, found]);
    if (gist !== told) await tell({ kind: 'exploration', ...result });
    told = gist;
  }
}

function unexplored({ peer, checkpoint = 'replay' }: LiveOrder, reason: string): ExplorationResult {
  const counts = {
    leakingPrefixes: '0',
    acceptedPrefixes: '0',
    anycastPrefixes: '0',
    wrongOriginPrefixes: '0',
  };
  const tallies = { moreSpecificPrefixes: '0', divergences: 0, routesAtRisk: 0, witnesses: 0 };
  const lists = { findings: [], wrongOrigins: [], cutShort: [], diverged: [], unknowns: [{ reason }] };
  return { verdict: 'unknown', peer, checkpoint, ...counts, ...tallies, ...lists };
}

async function obey(order: LiveOrder): Promise<void> {
  // The keeper must be started first, while we still have a priority worth inheriting.
  const keeper = order.checkpoint === 'fork' ? new KeeperLine() : undefined;
  try {
    const isIdle = order.priority !== 'normal';
    if (isIdle) yieldCpu(process.pid);
    const table = order.table === undefined ? undefined : readTable(order.table);
    const visitor = new Visitor(order, warn);
    const explore = (): Promise<ExplorationResult> =>
      visitor.visit((visit) => exploreOnce(visit, { peer: order.peer, table, isIdle, warn }, order, keeper));
    if (order.watchMs !== undefined) await watch(explore, order, order.watchMs);
    await tell({ kind: 'exploration', ...(await explore()) });
  } finally {
    await keeper?.close();
  }
}

process.on('disconnect', () => process.exit());
const [order] = (await once(process, 'message')) as [LiveOrder];
await obey(order).catch((error: unknown) =>
  tell({ kind: 'failure', text: messageOf(error), isBadInput: error instanceof InputError }),
);
process.exit();
