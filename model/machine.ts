/** How the machine that runs the members fared during one run of a cluster. With a remote engine it is not ours. */
export interface MachineReading {
  readonly cores: number;
  /** The time of all its processors since it started, and the part of that which nobody used. */
  readonly cpuMs: number;
  readonly idleMs: number;
  /** The memory that was to be had before the members started, and just before they ended. */
  readonly freeBytesBefore: number;
  readonly freeBytes: number;
  /** The share of the run for which the proxy was kept waiting. It shows a CPU quota, which the idle time does not. */
  readonly lateShare: number;
}
