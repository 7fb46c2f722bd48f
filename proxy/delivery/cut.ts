import type { Socket } from 'node:net';
import type { Piece } from '../../codecs/codec.ts';
import { aborted } from '../../model/abort.ts';
import { getOrInsert } from '../../model/maps.ts';
import { includesRoute, type Route } from '../../model/routes.ts';
import { Timers } from '../injection/timers.ts';
import { after } from './lane.ts';
import type { Pipe } from '../transport/pipe.ts';

/** The trace waits for a held message, so a connection is given up after this long, as its ends' timeouts would do. */
const LONGEST_HOLD_MS = 10_000;

/**
 * One partition, as far as it passes through the proxy. It holds data rather than dropping packets, so that a
 * one-way cut spares the other direction's acknowledgements, and no sender is left backing off when it is mended.
 */
export class Cut {
  /** The messages and other pieces of data that it has stopped. */
  frames = 0;
  /** The new connections that it has stopped. */
  connections = 0;
  readonly #mending = new AbortController();
  readonly mended = aborted(this.#mending.signal);
  readonly #counted = new WeakSet<Piece>();
  readonly #timers = new Timers();
  readonly #held = new Map<Pipe, Promise<void>>();
  readonly #givenUp: Pipe[] = [];
  readonly #unanswered = new Set<Socket>();

  constructor(private readonly routes: readonly Route[]) {}

  stops(route: Route): boolean {
    return includesRoute(this.routes, route);
  }

  count(piece: Piece): void {
    if (!this.#counted.has(piece)) this.frames++;
    this.#counted.add(piece);
  }

  /** The wait of some data on a pipe. It ends when the cut is mended, or when the pipe is given up and stalls. */
  holdData(pipe: Pipe): Promise<void> | undefined {
    return pipe.isOpen ? getOrInsert(this.#held, pipe, () => this.#hold(pipe)) : undefined;
  }

  /** Leaves a dialer without an answer until it gives up, or until a reset at the mending makes it dial again. */
  leaveUnanswered(dialer: Socket): void {
    this.connections++;
    this.#unanswered.add(dialer);
    dialer.on('end', () => dialer.destroy()).on('close', () => this.#unanswered.delete(dialer));
    dialer.resume();
  }

  mend(): void {
    this.#timers.finish();
    // Another cut may still cover the route.
    for (const pipe of this.#givenUp) void after(pipe.cross(), () => void pipe.reset());
    for (const dialer of this.#unanswered) if (!dialer.destroyed) dialer.resetAndDestroy();
    this.#mending.abort();
  }

  async #hold(pipe: Pipe): Promise<void> {
    await this.#timers.wait(LONGEST_HOLD_MS);
    this.#held.delete(pipe);
    if (this.#mending.signal.aborted) return;
    pipe.stall();
    this.#givenUp.push(pipe);
  }
}
