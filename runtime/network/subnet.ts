import ipaddr from 'ipaddr.js';
import type { ComposeModel } from '../../compose/project.ts';

/** Hands out the free addresses of an IPv4 subnet. */
export class Subnet {
  readonly prefixLength: number;
  readonly #base: number;
  readonly #taken: Set<string>;

  constructor(cidr: string, taken: readonly string[] = []) {
    this.prefixLength = ipaddr.IPv4.parseCIDR(cidr)[1];
    this.#base = Buffer.from(ipaddr.IPv4.networkAddressFromCIDR(cidr).octets).readUInt32BE();
    this.#taken = new Set(taken);
  }

  /** The subnet that a project fixes for a network, less the addresses that it fixes too. */
  static of(model: ComposeModel, network: string): Subnet | undefined {
    const pool = model.networks?.[network]?.ipam?.config?.find(({ subnet = '' }) =>
      ipaddr.IPv4.isValidCIDR(subnet),
    );
    const fixed = Object.values(model.services).map((service) => service.networks?.[network]?.ipv4_address);
    const taken = [pool?.gateway, ...fixed].filter((address) => address !== undefined);
    return pool?.subnet === undefined ? undefined : new Subnet(pool.subnet, taken);
  }

  contains(address: string): boolean {
    return ipaddr.IPv4.parse(address).match(ipaddr.IPv4.parse(this.#addressAt(0)), this.prefixLength);
  }

  /** The lowest or the highest free address, if any is left. */
  take(end: 'lowest' | 'highest'): string | undefined {
    const hosts = 2 ** (32 - this.prefixLength) - 2;
    for (let step = 0; step < hosts; step++) {
      const address = this.#addressAt(end === 'lowest' ? step + 1 : hosts - step);
      if (this.#taken.has(address)) continue;
      this.#taken.add(address);
      return address;
    }
    return undefined;
  }

  #addressAt(offset: number): string {
    return ipaddr.IPv4.parse(String(this.#base + offset)).toString();
  }
}
