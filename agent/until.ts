import { setTimeout as sleep } from 'node:timers/promises';

const POLL_MS = 10;

/** Tries `attempt` until it gives something. Gives nothing if `limitMs` passes first. */
export async function until<Result>(
  attempt: () => Result | undefined | false | Promise<Result | undefined | false>,
  limitMs: number,
  signal: AbortSignal,
): Promise<Result | undefined> {
  const deadline = performance.now() + limitMs;
  for (;;) {
    signal.throwIfAborted();
    const result = await attempt();
    if (result !== undefined && result !== false) return result;
    if (performance.now() >= deadline) return undefined;
    await sleep(POLL_MS);
  }
}
