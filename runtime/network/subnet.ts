import ipaddr from 'ipaddr.js';
import type { Network } from '../../deployment/service.ts';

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

  /** The subnet that the file fixes for a network, less the addresses that it fixes too. */
  static of({ subnets, reservedAddresses }: Network): Subnet | undefined {
    const cidr = subnets.find((subnet) => ipaddr.IPv4.isValidCIDR(subnet));
    return cidr === undefined ? undefined : new Subnet(cidr, reservedAddresses);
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
