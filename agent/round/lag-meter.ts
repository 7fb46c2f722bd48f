import type { Timeouts } from '../../model/cluster.ts';
import type { RecoveryReport } from '../../model/records/observations.ts';

const TICK_MS = 10;

/** Shorter waits for the CPU are everyday life, whatever the cluster's heartbeat. */
const SHORTEST_STALL_MS = 50;
const LARGEST_STALLED_SHARE = 0.1;

/** Runs `settle`, and adds to its result whether the machine starved the cluster meanwhile. */
export async function withLag(
  timeouts: Timeouts,
  settle: () => Promise<RecoveryReport>,
): Promise<RecoveryReport> {
  const meter = new LagMeter(timeouts);
  const recovery = await settle().finally(() => meter.stop());
  return { ...recovery, starvation: meter.starvation };
}

/** Times the event loop. All peer traffic passes through it, and it waits for the same CPU as the members. */
class LagMeter {
  readonly #began = performance.now();
  readonly #timer = setInterval(() => this.#tick(), TICK_MS);
  #lastTick = this.#began;
  #stalledMs = 0;
  #longestMs = 0;

  constructor(private readonly timeouts: Timeouts) {}

  stop(): void {
    clearInterval(this.#timer);
    this.#tick();
  }

  /** Set after one stall that can depose a leader, or many short ones. */
  get starvation(): string | undefined {
    const windowMs = this.#lastTick - this.#began;
    if (this.#longestMs < this.timeouts.electionMs && this.#stalledMs <= windowMs * LARGEST_STALLED_SHARE) {
      return undefined;
    }
    const [stalled, window, longest] = [this.#stalledMs, windowMs, this.#longestMs].map(Math.round);
    return `the machine starved the proxy for ${stalled} of the ${window} ms after healing, and up to ${longest} ms at a time`;
  }

  #tick(): void {
    const now = performance.now();
    const lagMs = now - this.#lastTick - TICK_MS;
    this.#lastTick = now;
    if (lagMs >= Math.max(this.timeouts.heartbeatMs, SHORTEST_STALL_MS)) this.#stalledMs += lagMs;
    this.#longestMs = Math.max(this.#longestMs, lagMs);
  }
}
