import type { Socket } from 'node:net';
import type { Piece } from '../../codecs/codec.ts';
import type { Link } from '../../model/cluster.ts';
import type { Route } from '../../model/routes.ts';
import type { Cut } from './cut.ts';
import { after, both, type Wait } from './lane.ts';
import type { Pipe } from '../transport/pipe.ts';
import type { Throttle } from './throttle.ts';
import { Timers } from '../injection/timers.ts';

/** TCP doubles its wait for each retransmission, from a second at most, until Linux caps it here. */
const FIRST_RETRANSMISSION_MS = 1000;
const LONGEST_RETRANSMISSION_MS = 120_000;

/** The link faults in force, and what they make of the traffic that passes the proxy. */
export class Network {
  readonly delays = new Set<{ readonly node: string; readonly ms: number; frames: number }>();
  readonly cuts = new Set<Cut>();
  readonly throttles = new Set<Throttle>();
  /** The connections that a drop has stalled, in whichever injection. */
  readonly stalled = new Set<Pick<Pipe, 'reset'>>();
  /** The waits of all that is under a network delay. */
  readonly timers = new Timers();
  #outages = 0;
  #outageBeganMs = 0;
  #backedOffUntilMs = 0;

  get isClear(): boolean {
    return this.delays.size + this.cuts.size + this.throttles.size === 0;
  }

  /** How much longer a connection that lost packets may stay silent, although nothing is dropped any more. */
  get backOffMs(): number {
    return Math.max(0, Math.round(this.#backedOffUntilMs - performance.now()));
  }

  /** Notes that packets are being dropped, until the result is called with their number. Outages that overlap are one. */
  beginOutage(): (packets: number) => void {
    if (this.#outages++ === 0) this.#outageBeganMs = performance.now();
    return (packets) => {
      this.#outages--;
      if (packets === 0) return;
      const now = performance.now();
      const waitMs = Math.min(now - this.#outageBeganMs + FIRST_RETRANSMISSION_MS, LONGEST_RETRANSMISSION_MS);
      this.#backedOffUntilMs = Math.max(this.#backedOffUntilMs, now + waitMs);
    };
  }

  /** The network delay that something leaving `node` now must wait out. */
  latencyOf(node: string): Wait {
    let ms = 0;
    for (const delay of this.delays) {
      if (delay.node !== node) continue;
      delay.frames++;
      ms += delay.ms;
    }
    return ms > 0 ? this.timers.wait(ms) : undefined;
  }

  /** Whether a new connection may be made. A handshake needs both directions. */
  admits({ dialer, listener }: Link, socket: Socket): boolean {
    const cut =
      this.#cutOn({ from: dialer, to: listener, dialer }) ??
      this.#cutOn({ from: listener, to: dialer, dialer });
    cut?.leaveUnanswered(socket);
    return !cut;
  }

  /** Counts a piece as soon as it heads for a partition: queued behind others, it may not get there before healing. */
  count(pipe: Pipe, piece: Piece): void {
    for (const cut of this.cuts) if (cut.stops(routeOf(pipe))) cut.count(piece);
  }

  /** The wait that partitions and bandwidth limits put on a piece, or with no piece, on the end of the stream. */
  crossing(pipe: Pipe, piece?: Piece): Wait {
    let throttled: Wait;
    for (const throttle of this.throttles) {
      if (piece && pipe.isOpen) throttled = both(throttled, throttle.pass(routeOf(pipe), piece.size));
    }
    return after(throttled, () => this.#passCuts(pipe, piece));
  }

  #passCuts(pipe: Pipe, piece?: Piece): Wait {
    if (this.cuts.size === 0) return undefined;
    if (piece) this.count(pipe, piece);
    const cut = this.#cutOn(routeOf(pipe));
    // The receiver must not even learn that the sender has closed.
    const held = piece ? cut?.holdData(pipe) : cut?.mended;
    return held?.then(() => this.#passCuts(pipe, piece));
  }

  #cutOn(route: Route): Cut | undefined {
    return [...this.cuts].find((cut) => cut.stops(route));
  }
}

function routeOf({ source, sink, connection }: Pipe): Route {
  return { from: source.node, to: sink.node, dialer: connection.dialer };
}
