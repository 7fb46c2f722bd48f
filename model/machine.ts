/** If the proxy stalls for more of the time, a cluster that misses a deadline cannot be blamed for it. */
export const LARGEST_STALLED_SHARE = 0.1;

/** How the machine that runs the members has fared so far in one run of a cluster. With a remote engine it is not ours. */
export interface MachineReading {
  readonly cores: number;
  /** The time of all its processors since it started, and the part of that which nobody used. */
  readonly cpuMs: number;
  readonly idleMs: number;
  /** The memory that was to be had before the members started, and now, while they run. */
  readonly freeBytesBefore: number;
  readonly freeBytes: number;
  /** The share of the run for which the proxy stalled. It shows a CPU quota, which the idle time does not. */
  readonly stalledShare: number;
}
