/** A checkpoint that never touches the router: the same program and configuration, started anew in isolation. */
import { unlessAborted } from '../../model/abort.ts';
import { formatAddress, pathLength, type Address, type Prefix } from '../../model/bgp.ts';
import type { Checkpoint, Clone } from '../checkpoint.ts';
import { BirdControl } from '../clone/control.ts';
import { deliver, readCounters, speakerOf, waitFor } from '../clone/counters.ts';
import { Speaker } from '../clone/speaker.ts';
import type { KnownRoas, Peering, Router } from '../router.ts';
import { replayable } from '../seeds.ts';
import type { RoutingTable, TableRoute } from '../table.ts';
import { cloneConfiguration, FEEDER, inheritsNeighbor, type ClonePeerings } from './configuration.ts';
import { isLoopback, planNetwork, spareAddress } from './network.ts';
import { startSandbox } from './sandbox.ts';

/** Enough to show that a route is exported, on a route server with hundreds. */
const MOST_PEERINGS = 32;
/** How long the other peerings may take, once those that we need are up. */
const OTHER_PEERINGS_TIMEOUT_MS = 15_000;
const USUAL_PREFERENCE = 100;

export function replayCheckpoint(router: Router, table?: RoutingTable, roas?: KnownRoas): Checkpoint {
  async function clone(peer: string, signal: AbortSignal): Promise<Clone> {
    const explored = router.peering(peer);
    const clonePeerings = choosePeerings(router, explored);
    const peers = [
      FEEDER,
      ...[...clonePeerings].map(([{ name, remoteAs }, address]) => ({ name, as: remoteAs, address })),
    ];
    const sandbox = startSandbox({
      ...planNetwork(peers.map(({ address }) => address)),
      configuration: cloneConfiguration(router, explored, clonePeerings, roas),
    });
    const speakers = new Map<string, Speaker>();
    peers.forEach(({ name, as }, index) => {
      // The explored peer has the highest id, so it wins no tie that real ids might decide otherwise.
      const routerId = name === peer ? 0xffff_fffe : Number(spareAddress('ipv4', index + 1).address);
      const stream = sandbox.peerings[index];
      if (stream) speakers.set(name, new Speaker(stream, { as, routerId }));
    });
    const started = { control: new BirdControl(sandbox.control), speakers, close: () => sandbox.close() };
    try {
      await unlessAborted(establish(started, [peer, FEEDER.name]), signal);
    } catch (error) {
      const hasFailed = sandbox.control.readableEnded || sandbox.control.destroyed;
      await sandbox.close();
      throw hasFailed && !signal.aborted ? await sandbox.failure : error;
    }
    // Routes to different prefixes do not affect each other's selection, so only those that are asked about are fed.
    const restore = (prefix: Prefix): Promise<void> =>
      feed(started, clonePeerings, explored, table?.at(prefix)?.routes ?? []);
    return { ...started, restore };
  }
  return { kind: 'replay', clone };
}

function choosePeerings(router: Router, explored: Peering): ClonePeerings {
  const others = router.peerings.filter(
    (other) =>
      other !== explored &&
      router.isEnabled(other.protocol) &&
      !inheritsNeighbor(other.protocol) &&
      other.families.some((family) => explored.families.includes(family)),
  );
  const chosen = new Map<Peering, Address>();
  const taken = new Set<string>();
  for (const peering of [explored, ...others].slice(0, MOST_PEERINGS)) {
    const { address } = peering;
    // BIRD would never take an address of its own machine for a direct neighbour.
    const isUsable = !(peering.isDirect && isLoopback(address)) && !taken.has(formatAddress(address));
    taken.add(formatAddress(address));
    chosen.set(peering, isUsable ? address : spareAddress(address.family, chosen.size + 2));
  }
  return chosen;
}

/** Leaves out the speakers whose peerings do not come up, unless they are `needed`. */
async function establish(
  { control, speakers }: { control: BirdControl; speakers: Map<string, Speaker> },
  needed: readonly string[],
): Promise<void> {
  let missing: string[] = [];
  let deadline: number | undefined;
  await waitFor(`establish the peering ${needed[0]}`, async () => {
    const counters = await readCounters(control);
    for (const name of needed) speakerOf({ speakers }, name).throwIfEnded();
    missing = [...speakers.keys()].filter((name) => !counters.get(name)?.isEstablished);
    if (needed.some((name) => missing.includes(name))) return false;
    deadline ??= performance.now() + OTHER_PEERINGS_TIMEOUT_MS;
    return missing.every((name) => speakers.get(name)?.hasEnded) || performance.now() > deadline;
  });
  for (const name of missing) speakers.delete(name);
}

/** Each route comes in by its own peering if that is known, so that the peering's filter gives it its preference. */
async function feed(
  clone: Clone,
  clonePeerings: ClonePeerings,
  explored: Peering,
  routes: readonly TableRoute[],
): Promise<void> {
  const preference = ({ attributes }: TableRoute): number => attributes.localPreference ?? USUAL_PREFERENCE;
  const bestFirst = routes.toSorted(
    (one, other) =>
      preference(other) - preference(one) ||
      pathLength(one.attributes.path) - pathLength(other.attributes.path),
  );
  const used = new Set([explored.name]);
  for (const route of bestFirst) {
    const { from, prefix, attributes } = route;
    // A route with a local preference has been through its filter already.
    const neighbourAs = attributes.localPreference === undefined ? attributes.path[0]?.numbers[0] : undefined;
    const source = [...clonePeerings.keys()]
      .filter(({ name, families }) => clone.speakers.has(name) && families.includes(prefix.family))
      .find(({ name, remoteAs }) => (from === undefined ? remoteAs === neighbourAs : name === from));
    const name = source?.name ?? FEEDER.name;
    if (used.has(name)) continue;
    used.add(name);
    const nextHop = source ? attributes.nextHop : FEEDER.address;
    const sent = replayable(source ?? explored, { prefix, attributes: { ...attributes, nextHop } });
    await deliver(clone, name, 1, (speaker) => speaker.announce([sent]));
  }
}
