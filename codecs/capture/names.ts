/** What to call the two ends of a captured message. */
import ipaddr from 'ipaddr.js';
import type { Side } from '../codec.ts';
import type { Ends } from './connections.ts';
import { formatEndpoint } from './segment.ts';

export class Names {
  readonly #given: ReadonlyMap<string, string>;
  readonly #unused: Set<string>;
  /** The protocol's own name for whoever listens at an endpoint, for the messages that leave it out. */
  readonly #listeners = new Map<string, string>();

  /** The keys are addresses, addresses with a port, or the protocol's own names for its nodes. */
  constructor(given: Readonly<Record<string, string>>) {
    this.#given = new Map(Object.entries(given).map(([key, name]) => [normalised(key), name]));
    this.#unused = new Set(this.#given.keys());
  }

  get unused(): string[] {
    return [...this.#unused];
  }

  /** `stated` is what a message calls that end: the protocol's name for it, or just the name of its side. */
  of(ends: Ends, side: Side, stated: string): string {
    const { address } = ends[side];
    const endpoint = formatEndpoint(ends[side]);
    if (side === 'listener' && stated !== side) this.#listeners.set(endpoint, stated);
    const own = stated === side ? (this.#listeners.get(endpoint) ?? endpoint) : stated;
    const key = [own, endpoint, address].find((each) => this.#given.has(each));
    if (key !== undefined) {
      this.#unused.delete(key);
      return this.#given.get(key) ?? key;
    }
    return isOnOneMachine(ends) ? own : address;
  }
}

/** There an address tells no node from another: a dial to 127.0.0.2 comes from 127.0.0.1. */
function isOnOneMachine({ dialer, listener }: Ends): boolean {
  return dialer.address === listener.address || dialer.address.startsWith('127.');
}

function normalised(key: string): string {
  return ipaddr.IPv6.isValid(key) ? ipaddr.IPv6.parse(key).toString() : key;
}
