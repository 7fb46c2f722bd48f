import type { Timeouts } from '../../model/cluster.ts';

const TICK_MS = 10;

/** Shorter waits for the CPU are everyday life, whatever the cluster's heartbeat. */
const SHORTEST_STALL_MS = 50;

export interface Stalls {
  readonly windowMs: number;
  readonly stalledMs: number;
  readonly longestMs: number;
}

/**
 * Times the event loop, which all peer traffic passes through, and which waits for the same CPU as the members. Returns
 * what gives the stalls so far.
 */
export function watchStalls({ heartbeatMs }: Timeouts, ending: AbortSignal): () => Stalls {
  const beganMs = performance.now();
  let lastTickMs = beganMs;
  let stalledMs = 0;
  let longestMs = 0;
  const tick = (): void => {
    const now = performance.now();
    const lagMs = now - lastTickMs - TICK_MS;
    lastTickMs = now;
    if (lagMs >= Math.max(heartbeatMs, SHORTEST_STALL_MS)) stalledMs += lagMs;
    longestMs = Math.max(longestMs, lagMs);
  };
  const timer = setInterval(tick, TICK_MS);
  ending.addEventListener('abort', () => clearInterval(timer));
  return () => {
    tick();
    return { windowMs: lastTickMs - beganMs, stalledMs, longestMs };
  };
}
