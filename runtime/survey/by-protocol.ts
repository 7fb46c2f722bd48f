/** Finds the members of a program that no target knows, by what they say to each other. */
import type { Codec } from '../../codecs/codec.ts';
import type { Endpoint } from '../../model/cluster.ts';
import { command } from '../../targets/command/index.ts';
import type { Target } from '../../targets/target.ts';
import type { Recognition } from '../../compose/cluster/recognition.ts';
import type { Sighting, SurveySite } from './site.ts';

/** A connection from one instance to a port on which another listens. */
export interface Call extends Endpoint {
  readonly dialer: string;
  readonly listener: string;
}

function portsOf(sighting?: Sighting): number[] {
  return sighting?.listeners.flatMap(({ ports }) => ports) ?? [];
}

/** Members serve too, so the calls of a mere client are left out. */
export function callsAmong(sightings: ReadonlyMap<string, Sighting>): Call[] {
  const servers = [...sightings].filter(([, { listeners }]) => listeners.length > 0);
  return servers.flatMap(([dialer, { dialled }]) =>
    servers.flatMap(([listener, other]) =>
      other.addresses
        .flatMap((address) =>
          [...new Set(portsOf(other))].map((port) => ({ dialer, listener, address, port })),
        )
        .filter((call) => dialer !== listener && dialled.some((end) => isSame(end, call))),
    ),
  );
}

function isSame(one: Endpoint, other: Endpoint): boolean {
  return one.address === other.address && one.port === other.port;
}

export async function recogniseProtocol(
  site: SurveySite,
  sightings: ReadonlyMap<string, Sighting>,
  { targets, codecs }: { readonly targets: readonly Target[]; readonly codecs: readonly Codec[] },
): Promise<Recognition | undefined> {
  const calls = callsAmong(sightings);
  const overheard = await Promise.all(
    [...sightings.keys()].map(async (name) => {
      const own = calls.filter(({ dialer }) => dialer === name);
      const openings = own.length > 0 ? await site.overhear(name, own) : [];
      return own.flatMap((call) =>
        openings
          .filter((each) => isSame(each, call))
          .map(({ hex }) => ({ call, bytes: Buffer.from(hex, 'hex') })),
      );
    }),
  );
  const callsIn = (codec: Codec): Call[] =>
    overheard.flat().flatMap(({ call, bytes }) => (codec.isOpening?.(bytes) ? call : []));
  const spoken = codecs.filter((codec) => callsIn(codec).length > 0);
  const [codec] = spoken;
  if (!codec) return undefined;
  const peerCalls = callsIn(codec);

  // Nobody may dial a leader, or a member that started late. Each is then taken to listen where its peers do.
  const programsOf = (name: string): unknown[] =>
    sightings.get(name)?.listeners.map(({ words }) => words[0]) ?? [];
  const isPeerOf = (name: string, { dialer, listener }: Call): boolean =>
    dialer === name || programsOf(name).some((program) => programsOf(listener).includes(program));
  const peerPorts = [...sightings].flatMap(([name, sighting]) => {
    const call =
      peerCalls.find(({ listener }) => listener === name) ??
      peerCalls.find((each) => isPeerOf(name, each) && portsOf(sighting).includes(each.port));
    return call ? [[name, call.port] as const] : [];
  });
  const servesClients = ({ defaults: { client } }: Target): boolean =>
    'port' in client && peerPorts.every(([name]) => portsOf(sightings.get(name)).includes(client.port));
  // Systems can share a protocol, and a program can borrow one without its clients' interface.
  const target = targets.find(
    (each) => spoken.includes(each.codec) && (targets.length === 1 || servesClients(each)),
  ) ?? { ...command, codec };
  const members = peerPorts.map(([name, port]) => {
    const seeds = peerCalls.filter(({ dialer }) => dialer === name).map(({ listener }) => listener);
    const membership = seeds.length > 0 ? { seeds } : {};
    return [name, { ...target.defaults, peers: [{ port }], membership }] as const;
  });
  return { target, members: new Map(members) };
}
