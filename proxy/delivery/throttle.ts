import { includesRoute, type Route } from '../../model/routes.ts';
import type { Wait } from './lane.ts';
import { Timers } from '../injection/timers.ts';

/** Idle time that later data may use, which makes up for timers that fire late. */
const BURST_MS = 10;

/** One rate that all connections on some routes share. */
export class Throttle {
  delayedBytes = 0;
  readonly #timers = new Timers();
  #freeAtMs = performance.now();

  constructor(
    private readonly routes: readonly Route[],
    private readonly bytesPerSecond: number,
  ) {}

  /** The wait until the last of these bytes has passed. */
  pass(route: Route, bytes: number): Wait {
    if (!includesRoute(this.routes, route)) return undefined;
    const now = performance.now();
    this.#freeAtMs = Math.max(this.#freeAtMs, now - BURST_MS) + (1000 * bytes) / this.bytesPerSecond;
    if (this.#freeAtMs <= now) return undefined;
    this.delayedBytes += bytes;
    return this.#timers.wait(this.#freeAtMs - now);
  }

  lift(): void {
    this.#timers.finish();
  }
}
