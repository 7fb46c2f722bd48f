import type { Timeouts } from '../../model/cluster.ts';

/** Less than an election takes; enough for one; seconds, whatever the timeouts; beyond the transport's own timers. */
export type Scale = 'short' | 'timeout' | 'long' | 'outlasting';

/** The least and the most of each, in milliseconds. */
export type Scales = Readonly<Record<Scale, readonly [number, number]>>;

/** Retries, leases and keep-alives have timers of their own, which people set in seconds. */
const SECONDS = [2000, 8000] as const;

/** With no `fixedTimerMs`, every scale follows the timeouts. */
export function scalesOf({ heartbeatMs, electionMs }: Timeouts, fixedTimerMs?: number): Scales {
  const timeout = [electionMs, 3 * electionMs] as const;
  const outlastingMs = (fixedTimerMs ?? 0) + 2 * electionMs;
  return {
    short: [Math.ceil(Math.min(heartbeatMs, electionMs) / 2), electionMs],
    timeout,
    long: fixedTimerMs === undefined ? timeout : SECONDS,
    outlasting: [outlastingMs, outlastingMs + 2 * electionMs],
  };
}
