/** What to call the two ends of a captured message. */
import ipaddr from 'ipaddr.js';
import type { Side } from '../codec.ts';
import type { Ends } from './connections.ts';
import { formatEndpoint } from './segment.ts';

export class Names {
  readonly #given: ReadonlyMap<string, string>;
  readonly #unused: Set<string>;

  /** The keys are addresses, addresses with a port, or the protocol's own names for its nodes. */
  constructor(given: Readonly<Record<string, string>>) {
    this.#given = new Map(Object.entries(given).map(([key, name]) => [normalised(key), name]));
    this.#unused = new Set(this.#given.keys());
  }

  get unused(): string[] {
    return [...this.#unused];
  }

  /** `own` is the protocol's name for that end, or the name of a side where it has none. */
  of(ends: Ends, side: Side, own: string): string {
    const { address } = ends[side];
    const endpoint = formatEndpoint(ends[side]);
    const key = [own, endpoint, address].find((each) => this.#given.has(each));
    if (key !== undefined) {
      this.#unused.delete(key);
      return this.#given.get(key) ?? key;
    }
    if (!isOnOneMachine(ends)) return address;
    return own === side ? endpoint : own;
  }
}

/** There an address tells no node from another: a dial to 127.0.0.2 comes from 127.0.0.1. */
function isOnOneMachine({ dialer, listener }: Ends): boolean {
  return dialer.address === listener.address || dialer.address.startsWith('127.');
}

function normalised(key: string): string {
  return ipaddr.IPv6.isValid(key) ? ipaddr.IPv6.parse(key).toString() : key;
}
