import type { Timeouts } from '../../model/cluster.ts';

/**
 * How long something lasts. `short` is under an election timeout, and `timeout` is enough for an election. `long` is
 * some seconds, whatever the timeouts are. `outlasting` exceeds the transport's longest fixed timer.
 */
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
