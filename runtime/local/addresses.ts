import type { Instance } from '../../compose/cluster/instances.ts';
import type { Project } from '../../compose/project.ts';
import { Subnet } from '../network/subnet.ts';

export interface LocalNetwork {
  readonly name: string;
  readonly prefixLength: number;
  /** The bridge's own address, which is the proxy's. */
  readonly proxyAddress: string;
  readonly addressByInstance: ReadonlyMap<string, string>;
}

/** Gives every instance an address on each of its networks: the one that the file fixes, or a free one. */
export function planNetworks(project: Project, instances: readonly Instance[]): LocalNetwork[] {
  const { model } = project;
  const names = [...new Set(instances.flatMap(({ namesByNetwork }) => [...namesByNetwork.keys()]))];
  const fixed = names.map((name) => Subnet.of(model, name));
  const spare = ['10.77', '172.29', '192.168']
    .flatMap((prefix) => names.map((_, index) => `${prefix}.${index}.0`))
    .filter((base) => !fixed.some((subnet) => subnet?.contains(base)));

  return names.map((name, index) => {
    const subnet = fixed[index] ?? new Subnet(`${spare[index] ?? ''}/24`);
    const take = (): string => {
      const address = subnet.take('lowest');
      if (address === undefined) {
        throw project.error(['networks', name], `the subnet has no address left for the proxy`);
      }
      return address;
    };
    const addressOf = ({ service, serviceName }: Instance): string => {
      const address = service.networks?.[name]?.ipv4_address;
      if (address === undefined || fixed[index]?.contains(address)) return address ?? take();
      throw project.error(
        ['services', serviceName, 'networks', name],
        `${address} lies in no subnet of the network ${name}`,
      );
    };
    const proxyAddress = take();
    const attached = instances.filter(({ namesByNetwork }) => namesByNetwork.has(name));
    const addressByInstance = new Map(attached.map((instance) => [instance.name, addressOf(instance)]));
    return { name, prefixLength: subnet.prefixLength, proxyAddress, addressByInstance };
  });
}

/** Stands in for Docker's DNS: an instance can resolve all that share a network with it. */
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
  const extra = instance.service.extra_hosts?.map((entry) => entry.split('=').reverse().join(' ')) ?? [];
  return ['127.0.0.1 localhost', ...extra, ...neighbours, ''].join('\n');
}
