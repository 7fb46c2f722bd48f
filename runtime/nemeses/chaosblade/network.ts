/** ChaosBlade's network delay and loss: a netem queue on each interface by which a node's peer packets leave. */
import type { FaultOf } from '../../../faults/descriptor.ts';
import type { networkDelay, networkLoss } from '../../../faults/kinds/network.ts';
import type { Link } from '../../../model/cluster.ts';
import { execute, findProgram } from '../../host/programs.ts';
import { NotMade, type StopAndCount } from '../runtime-nemesis.ts';
import { create, destroy, type Experiment, type Laboratory } from './experiment.ts';
import type { Reached } from './reach.ts';

/** The handle that blade gives the queue into which its filters lead. */
const NETEM_HANDLE = '40:';

export type NetworkFault = FaultOf<typeof networkDelay | typeof networkLoss>;

interface Interface {
  readonly ifname: string;
  readonly addr_info: readonly { readonly local: string }[];
}

interface Queue {
  readonly handle: string;
  readonly packets: number;
  readonly drops: number;
  readonly qlen: number;
}

function effectOf(fault: NetworkFault): string[] {
  if (fault.kind === 'network-delay') return ['delay', '--time', String(Math.ceil(fault.ms))];
  if (!Number.isInteger(fault.percent)) throw new NotMade('blade takes only whole percentages');
  return ['loss', '--percent', String(fault.percent)];
}

/**
 * The filters for each of a node's addresses. They see packets after our NAT, when all are for the proxy: to a link's
 * port if the node dialled, and from it if the node listens. The workload comes from the proxy too, but on other ports.
 */
export function filtersOf(node: string, links: readonly Link[]): Map<string, string[]> {
  const filters = new Map<string, string[]>();
  for (const address of new Set(links.map(({ proxy }) => proxy.address))) {
    const [dialled, accepted] = (['dialer', 'listener'] as const).map((end) =>
      links.filter((link) => link[end] === node && link.proxy.address === address),
    );
    if (!dialled?.[0] || !accepted) continue;
    const ports = (some: readonly Link[]): string => some.map(({ proxy }) => proxy.port).join(',');
    filters.set(dialled[0].dialerAddress, [
      ...['--destination-ip', address, '--remote-port', ports(dialled), '--local-port', ports(accepted)],
    ]);
  }
  return filters;
}

async function inspect<Item>({ pid }: Reached, program: string, ...args: string[]): Promise<Item[]> {
  const missing = ['nsenter', program].find((name) => findProgram(name) === undefined);
  if (missing) throw new NotMade(`${missing} is not on PATH`);
  const command = [findProgram(program) ?? program, '-json', ...args];
  return JSON.parse(await execute('nsenter', [`--net=/proc/${pid}/ns/net`, ...command])) as Item[];
}

async function countTouched(anchor: Reached, { kind }: NetworkFault, ifname: string): Promise<number> {
  const queues = await inspect<Queue>(anchor, 'tc', '-statistics', 'qdisc', 'show', 'dev', ifname);
  const { packets = 0, drops = 0, qlen = 0 } = queues.find(({ handle }) => handle === NETEM_HANDLE) ?? {};
  return kind === 'network-loss' ? drops : packets + qlen;
}

/** Acts on the anchor, which owns the node's interfaces and outlives its restarts. */
export async function shapeTraffic(
  laboratory: Laboratory,
  anchor: Reached,
  fault: NetworkFault,
  links: readonly Link[],
): Promise<StopAndCount> {
  const filters = filtersOf(fault.node, links);
  const experiments = new Map<string, Experiment>();
  const destroyAll = async (): Promise<void> => {
    for (const experiment of experiments.values()) await destroy(experiment);
  };
  try {
    for (const { ifname, addr_info } of await inspect<Interface>(anchor, 'ip', 'address')) {
      const filter = addr_info.map(({ local }) => filters.get(local)).find(Boolean);
      if (!filter) continue;
      const words = ['network', ...effectOf(fault), '--interface', ifname, ...filter];
      experiments.set(ifname, await create(laboratory, { container: anchor, words, forMs: fault.forMs }));
    }
    if (experiments.size === 0) throw new NotMade("no interface has the node's address");
  } catch (error) {
    await destroyAll();
    throw error;
  }
  return async () => {
    const counting = [...experiments.keys()].map((ifname) => countTouched(anchor, fault, ifname));
    const counts = await Promise.all(counting).finally(destroyAll);
    return counts.reduce((sum, count) => sum + count, 0);
  };
}
