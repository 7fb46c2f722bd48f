/** Who dials whom among the services, and what they say first. */
import type { Endpoint } from '../../model/cluster.ts';
import { captureHandshakes, portsOf, type ContainerState, type Inspector } from './inspector.ts';

/** An idle connection is not dialled again when it breaks, so it may never be heard. */
const MOST_TRIES = 2;

/** From one instance to a port on which another listens. */
export interface Route extends Endpoint {
  readonly dialer: string;
  readonly listener: string;
}

/** The first bytes of one connection. None, in a protocol whose listener speaks first. */
export interface Opening extends Route {
  readonly bytes: Buffer;
}

/** It only grows: a capture breaks connections, and may end a service that cannot do without one. */
export class Traffic {
  /** The instances that have listened, as they last were. Every member listens. */
  readonly servers = new Map<string, ContainerState>();
  readonly openings: Opening[] = [];
  readonly #used = new Map<string, Route>();
  readonly #tries = new Map<string, number>();

  /** Those on which a connection has been seen. */
  get routes(): Route[] {
    return [...this.#used.values()];
  }

  /** Whether a connection has been seen that another capture may hear. */
  get hasUnheard(): boolean {
    const heard = new Set(this.openings.map(keyOf));
    return [...this.#used.keys()].some((key) => !heard.has(key) && (this.#tries.get(key) ?? 0) < MOST_TRIES);
  }

  note(states: ReadonlyMap<string, ContainerState>): void {
    for (const [name, state] of states) if (state.listeners.length > 0) this.servers.set(name, state);
    for (const route of this.#possibleRoutes()) if (this.#isUsed(route)) this.#used.set(keyOf(route), route);
  }

  /**
   * Breaks every connection that has been seen, to hear it open again. Nobody need dial a leader, so for the
   * `undialled` every port is watched: their peers hear nothing from them meanwhile, and call an election.
   */
  async capture(inspector: Inspector, undialled: readonly string[], durationMs: number): Promise<void> {
    const routes = this.#possibleRoutes().filter(
      (route) => this.#used.has(keyOf(route)) || undialled.includes(route.listener),
    );
    for (const key of routes.map(keyOf)) this.#tries.set(key, (this.#tries.get(key) ?? 0) + 1);
    const captures = [...new Set(routes.map(({ dialer }) => dialer))].map(async (name) => {
      const own = routes.filter(({ dialer }) => dialer === name);
      const endpoints = own.map(({ address, port }) => ({ address, port }));
      for (const handshake of await captureHandshakes(inspector, name, endpoints, durationMs)) {
        const route = own.find((each) => isSame(each, handshake));
        if (route) this.openings.push({ ...route, bytes: Buffer.from(handshake.hex, 'hex') });
      }
    });
    await Promise.all(captures);
  }

  #possibleRoutes(): Route[] {
    return [...this.servers].flatMap(([listener, state]) =>
      [...this.servers.keys()]
        .filter((dialer) => dialer !== listener)
        .flatMap((dialer) =>
          state.addresses.flatMap((address) =>
            portsOf(state).map((port) => ({ dialer, listener, address, port })),
          ),
        ),
    );
  }

  /** A short connection leaves a trace only at the end that closed it first. */
  #isUsed(route: Route): boolean {
    const [dialer, listener] = [this.servers.get(route.dialer), this.servers.get(route.listener)];
    return Boolean(
      dialer?.sockets.some(({ far }) => isSame(far, route)) === true ||
      listener?.sockets.some(
        ({ near, far }) => isSame(near, route) && dialer?.addresses.includes(far.address),
      ),
    );
  }
}

function keyOf({ dialer, address, port }: Route): string {
  return `${dialer} ${address}:${port}`;
}

function isSame(one: Endpoint, other: Endpoint): boolean {
  return one.address === other.address && one.port === other.port;
}
