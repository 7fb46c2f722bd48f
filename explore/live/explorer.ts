/** The process that explores a running router, once or again and again. */
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { InputError, messageOf } from '../../model/errors.ts';
import type { ExplorationResult } from '../result.ts';
import { KeeperLine } from './fork/keeper-line.ts';
import { LiveExploration } from './live-exploration.ts';
import type { ExplorerMessage, LiveOrder } from './order.ts';
import { yieldCpu } from './priority.ts';

function tell(message: ExplorerMessage): Promise<unknown> {
  return new Promise((resolve) => process.send?.(message, resolve));
}

/** A router that restarts or loses its peer is no reason to stop watching it. Only news is told. */
async function watch(exploration: LiveExploration, order: LiveOrder, pauseMs: number): Promise<never> {
  for (let told: string | undefined; ; await sleep(pauseMs)) {
    const result = await exploration.run().catch((error: unknown) => {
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
    if (order.priority !== 'normal') yieldCpu(process.pid);
    const exploration = new LiveExploration(order, keeper, (message) => void tell(message));
    if (order.watchMs !== undefined) await watch(exploration, order, order.watchMs);
    await tell({ kind: 'exploration', ...(await exploration.run()) });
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
