/**
 * The process that traces the router and holds the checkpoint. It is apart from the exploration for two reasons: the
 * router must never wait for a tracer at idle priority, and however the exploration ends, this is left to clean up.
 */
import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createBirpc } from 'birpc';
import { FrozenRouter, type FreezeRequest, type RunningClone } from './frozen-router.ts';

export type SupervisorApi = typeof supervisor;

export interface Frozen {
  readonly pid: number;
  /** For how long the router was traced. It was stopped for no longer. */
  readonly pausedMs: number;
  readonly readyMs: number;
}

let held: { router: FrozenRouter; folder: string } | undefined;

function send(message: object, socket?: Socket): void {
  process.send?.(message, socket, {}, () => undefined);
}

const supervisor = {
  freeze(request: FreezeRequest): Frozen {
    assert(!held, 'there is a checkpoint already');
    const began = performance.now();
    const folder = mkdtempSync(join(tmpdir(), 'conan-fork-'));
    try {
      const router = FrozenRouter.freeze(request, join(folder, 'root'));
      held = { router, folder };
      return { pid: router.pid, pausedMs: router.pausedMs, readyMs: performance.now() - began };
    } finally {
      if (!held) rmSync(folder, { recursive: true, force: true });
    }
  },
  /** The far end of each of the clone's peerings is sent ahead of the answer. */
  clone(): RunningClone {
    assert(held, 'there is no checkpoint');
    const { peerings, ...clone } = held.router.clone();
    for (const { descriptor: fd, ...ends } of peerings) send(ends, new Socket({ fd, readable: false }));
    return clone;
  },
  endClone: (pid: number): void => held?.router.endClone(pid),
  /** Ends the checkpoint and its clones. Another may then be made. */
  release(): void {
    if (!held) return;
    const { router, folder } = held;
    held = undefined;
    try {
      router.close();
    } finally {
      rmSync(folder, { recursive: true, force: true });
    }
  },
};

// The handlers run between calls, so no signal but SIGKILL can end this in the middle of one.
for (const event of ['disconnect', 'SIGTERM', 'SIGINT', 'SIGHUP']) process.on(event, () => process.exit());
// There is no `disconnect` if the explorer dies while a socket is on its way there: the event loop then just ends.
process.on('exit', () => supervisor.release());
createBirpc<object, SupervisorApi>(supervisor, {
  post: (data: object) => send(data),
  on: (take) => process.on('message', take),
});
