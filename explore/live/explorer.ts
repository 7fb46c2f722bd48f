/** The process that explores a running router, once or again and again. */
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { InputError, messageOf } from '../../model/errors.ts';
import { exploreRouter, unexplored } from '../exploration.ts';
import { readTable } from '../files/table.ts';
import type { ExplorationResult } from '../result.ts';
import { SupervisorClient } from './fork/supervisor-client.ts';
import type { ExplorerMessage, ExplorerRequest } from './messages.ts';
import { yieldCpu } from './priority.ts';
import { snapshotByFork, snapshotByReplay, type Snapshot } from './snapshots.ts';
import { RouterConnector } from './running-router.ts';

const warned = new Set<string>();

function tell(message: ExplorerMessage): Promise<unknown> {
  return new Promise((resolve) => process.send?.(message, resolve));
}

function warn(text: string): void {
  if (!warned.has(text)) void tell({ kind: 'warning', text });
  warned.add(text);
}

async function exploreSnapshot(
  snapshot: Snapshot,
  { peer, rules }: ExplorerRequest,
): Promise<ExplorationResult> {
  try {
    const { checkpoint, table, observed, readyMs, pausedMs } = snapshot;
    const sizes = { prefixes: table.size, observed: observed.length };
    await tell({ kind: 'checkpoint', checkpoint: checkpoint.kind, ...sizes, readyMs, pausedMs });
    return await exploreRouter({ peer, ...rules, ...snapshot });
  } finally {
    await snapshot.release?.();
  }
}

/** A router that restarts or loses its peer is no reason to stop watching it. Only a changed result is sent. */
async function watch(
  explore: () => Promise<ExplorationResult>,
  request: ExplorerRequest,
  pauseMs: number,
): Promise<never> {
  for (let lastSent: string | undefined; ; await sleep(pauseMs)) {
    const result = await explore().catch((error: unknown) => {
      if (lastSent === undefined && error instanceof InputError) throw error;
      return unexplored(request.peer, request.checkpoint ?? 'replay', messageOf(error));
    });
    const { verdict, leakingPrefixes, divergences, unknowns, findings, wrongOrigins } = result;
    const found = [...findings, ...wrongOrigins].map(({ check, ranges }) => [check, ranges]);
    const digest = JSON.stringify([verdict, leakingPrefixes, divergences, unknowns, found]);
    if (digest !== lastSent) await tell({ kind: 'exploration', ...result });
    lastSent = digest;
  }
}

async function serve(request: ExplorerRequest): Promise<void> {
  // The supervisor must be started first, so that it inherits the normal priority.
  const supervisor = request.checkpoint === 'fork' ? new SupervisorClient() : undefined;
  try {
    const isIdle = request.priority !== 'normal';
    if (isIdle) yieldCpu(process.pid);
    const table = request.table === undefined ? undefined : readTable(request.table);
    const connector = new RouterConnector(request, warn);
    const explore = (): Promise<ExplorationResult> =>
      connector.withRouter(async (running) => {
        const snapshot = supervisor
          ? snapshotByFork(running, supervisor, isIdle, table)
          : snapshotByReplay(running, warn, table);
        return exploreSnapshot(await snapshot, request);
      });
    if (request.watchMs !== undefined) await watch(explore, request, request.watchMs);
    await tell({ kind: 'exploration', ...(await explore()) });
  } finally {
    await supervisor?.close();
  }
}

process.on('disconnect', () => process.exit());
const [request] = (await once(process, 'message')) as [ExplorerRequest];
await serve(request).catch((error: unknown) =>
  tell({ kind: 'failure', text: messageOf(error), isBadInput: error instanceof InputError }),
);
process.exit();
