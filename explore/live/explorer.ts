/** The process that explores a running router, once or again and again. */
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { InputError, messageOf } from '../../model/errors.ts';
import { exploreRouter, unexplored } from '../exploration.ts';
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

/** With a supervisor the checkpoint is a fork, and otherwise a replay. */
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

/** A router that restarts or loses its peer is no reason to stop watching it. Only a changed result is sent. */
async function watch(
  explore: () => Promise<ExplorationResult>,
  order: LiveOrder,
  pauseMs: number,
): Promise<never> {
  for (let lastSent: string | undefined; ; await sleep(pauseMs)) {
    const result = await explore().catch((error: unknown) => {
      if (lastSent === undefined && error instanceof InputError) throw error;
      return unexplored(order.peer, order.checkpoint ?? 'replay', messageOf(error));
    });
    const { verdict, leakingPrefixes, divergences, unknowns, findings, wrongOrigins } = result;
    const found = [...findings, ...wrongOrigins].map(({ check, ranges }) => [check, ranges]);
    const digest = JSON.stringify([verdict, leakingPrefixes, divergences, unknowns, found]);
    if (digest !== lastSent) await tell({ kind: 'exploration', ...result });
    lastSent = digest;
  }
}

async function obey(order: LiveOrder): Promise<void> {
  // The keeper must be started first, so that it inherits the normal priority.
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
