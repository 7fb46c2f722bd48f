import { networksOf, type Instance } from '../../deployment/service.ts';
import { Subnet } from '../network/subnet.ts';
import type { Addresses } from '../network/wiring.ts';

export interface LocalNetwork {
  readonly name: string;
  readonly prefixLength: number;
  /** The bridge's own address, which is the proxy's. */
  readonly proxyAddress: string;
  readonly addressByInstance: ReadonlyMap<string, string>;
}

/**
 * Gives every instance an address on each of its networks: the one that the file fixes, or a free one. Clusters in
 * one sandbox have different `place`s, and so different subnets.
 */
export function planNetworks(instances: readonly Instance[], place = 0): LocalNetwork[] {
  const networks = networksOf(instances);
  const fixed = networks.map((network) => Subnet.of(network));
  const spare = ['10.77', '172.29', '192.168']
    .flatMap((prefix) => networks.map((_, index) => `${prefix}.${place * networks.length + index}.0`))
    .filter((base) => !fixed.some((subnet) => subnet?.contains(base)));

  return networks.map(({ name, error }, index) => {
    const subnet = fixed[index] ?? new Subnet(`${spare[index] ?? ''}/24`);
    const take = (): string => {
      const address = subnet.take('lowest');
      if (address === undefined) throw error('the subnet has no address left for the proxy');
      return address;
    };
    const proxyAddress = take();
    const addressByInstance = new Map<string, string>();
    for (const instance of instances) {
      const attached = instance.service.interfaces.find(({ network }) => network.name === name);
      if (!attached) continue;
      const { fixedAddress } = attached;
      if (fixedAddress !== undefined && !fixed[index]?.contains(fixedAddress)) {
        throw attached.error(`${fixedAddress} lies in no subnet of the network ${name}`);
      }
      addressByInstance.set(instance.name, fixedAddress ?? take());
    }
    return { name, prefixLength: subnet.prefixLength, proxyAddress, addressByInstance };
  });
}

/** Whether other copies of the cluster can have networks beside its own. */
export function hasFreeSubnets(instances: readonly Instance[]): boolean {
  return networksOf(instances).every((network) => !Subnet.of(network));
}

export function addressesOf(instance: string, networks: readonly LocalNetwork[]): Addresses {
  return new Map(
    networks.flatMap(({ name, addressByInstance }) => {
      const address = addressByInstance.get(instance);
      return address === undefined ? [] : [[name, address]];
    }),
  );
}

/** Replaces Docker's DNS: an instance can resolve all that share a network with it. */
export function hostsFile(
  instance: Instance,
  instances: readonly Instance[],
  networks: readonly LocalNetwork[],
): string {
  const neighbours = networks
    .filter(({ addressByInstance }) => addressByInstance.has(instance.name))
    .flatMap(({ name, addressByInstance }) =>
      instances.flatMap((other) => {
        const address = addressByInstance.get(other.name);
        const names = new Set([...(other.namesByNetwork.get(name) ?? []), other.name]);
        return address === undefined ? [] : [`${address} ${[...names].join(' ')}`];
      }),
    );
  const extra = instance.service.extraHosts.map(({ host, address }) => `${address} ${host}`);
  return ['127.0.0.1 localhost', ...extra, ...neighbours, ''].join('\n');
}
