/** When the traffic is captured, and for how long. A capture breaks connections, so there are as few as will do. */
import type { Reading } from './by-protocol.ts';
import type { Inspector } from './inspector.ts';
import type { Traffic } from './traffic.ts';

/** A leader dials again at its next heartbeat. */
const SHORTEST_MS = 500;

/** With the usual timeouts, followers have dialled a silent leader by then. */
const ELECTION_MS = 2000;

/** A dialer may back off for ten seconds. */
const LONGEST_MS = 12_000;

/** Between captures, a cluster that was still forming can go on. */
const GAP_MS = 500;

export class Captures {
  #lastMs = 0;
  #notBefore = 0;

  constructor(
    private readonly inspector: Inspector,
    private readonly traffic: Traffic,
  ) {}

  async makeIfDue({ proof, undialled }: Reading): Promise<void> {
    // A port that several protocols share may yet carry one that we read.
    const isOpen = proof === 'unread' || undialled.length > 0;
    if (!isOpen && !this.traffic.hasUnheard) return;
    if (this.traffic.routes.length === 0 || performance.now() < this.#notBefore) return;
    const leastMs = undialled.length > 0 ? ELECTION_MS : SHORTEST_MS;
    this.#lastMs = isOpen ? Math.min(Math.max(leastMs, this.#lastMs * 2), LONGEST_MS) : SHORTEST_MS;
    await this.traffic.capture(this.inspector, undialled, this.#lastMs);
    this.#notBefore = performance.now() + GAP_MS;
  }
}
