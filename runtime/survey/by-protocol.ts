/** Finds the members of a program that no target knows, by what they say to each other. */
import type { Codec } from '../../codecs/codec.ts';
import type { Candidates, Recognition } from '../../deployment/detection/recognition.ts';
import type { Endpoint } from '../../model/cluster.ts';
import { command } from '../../targets/command/index.ts';
import type { Target } from '../../targets/target.ts';
import type { ContainerState, Inspector } from './inspector.ts';

/** A connection from one instance to a port on which another listens. */
export interface Connection extends Endpoint {
  readonly dialer: string;
  readonly listener: string;
}

function portsOf(state?: ContainerState): number[] {
  return state?.listeners.flatMap(({ ports }) => ports) ?? [];
}

/** Every member listens, so the connections of an instance that does not are left out. */
export function connectionsAmong(states: ReadonlyMap<string, ContainerState>): Connection[] {
  const servers = [...states].filter(([, { listeners }]) => listeners.length > 0);
  return servers.flatMap(([dialer, { dialled }]) =>
    servers.flatMap(([listener, other]) =>
      other.addresses
        .flatMap((address) =>
          [...new Set(portsOf(other))].map((port) => ({ dialer, listener, address, port })),
        )
        .filter((connection) => dialer !== listener && dialled.some((end) => isSame(end, connection))),
    ),
  );
}

function isSame(one: Endpoint, other: Endpoint): boolean {
  return one.address === other.address && one.port === other.port;
}

export async function recogniseProtocol(
  inspector: Inspector,
  states: ReadonlyMap<string, ContainerState>,
  { targets, codecs }: Candidates,
): Promise<Recognition | undefined> {
  const connections = connectionsAmong(states);
  const captured = await Promise.all(
    [...states.keys()].map(async (name) => {
      const own = connections.filter(({ dialer }) => dialer === name);
      const handshakes = own.length > 0 ? await inspector.captureHandshakes(name, own) : [];
      return own.flatMap((connection) =>
        handshakes
          .filter((each) => isSame(each, connection))
          .map(({ hex }) => ({ connection, bytes: Buffer.from(hex, 'hex') })),
      );
    }),
  );
  const connectionsIn = (codec: Codec): Connection[] =>
    captured.flat().flatMap(({ connection, bytes }) => (codec.isOpening?.(bytes) ? connection : []));
  const spoken = codecs.filter((codec) => connectionsIn(codec).length > 0);
  const [codec] = spoken;
  if (!codec) return undefined;
  const peerConnections = connectionsIn(codec);

  // A leader, or a member that started late, may never be dialled. It is then taken to listen on its peers' port.
  const programsOf = (name: string): unknown[] =>
    states.get(name)?.listeners.map(({ words }) => words[0]) ?? [];
  const isPeerOf = (name: string, { dialer, listener }: Connection): boolean =>
    dialer === name || programsOf(name).some((program) => programsOf(listener).includes(program));
  const peerPorts = [...states].flatMap(([name, state]) => {
    const connection =
      peerConnections.find(({ listener }) => listener === name) ??
      peerConnections.find((each) => isPeerOf(name, each) && portsOf(state).includes(each.port));
    return connection ? [[name, connection.port] as const] : [];
  });
  const servesClients = ({ defaults: { client } }: Target): boolean =>
    'port' in client && peerPorts.every(([name]) => portsOf(states.get(name)).includes(client.port));
  // Systems can share a protocol, and a program can borrow one without its clients' interface.
  const target = targets.find(
    (each) => spoken.includes(each.codec) && (targets.length === 1 || servesClients(each)),
  ) ?? { ...command, codec };
  const members = peerPorts.map(([name, port]) => {
    const seeds = peerConnections.filter(({ dialer }) => dialer === name).map(({ listener }) => listener);
    const membership = seeds.length > 0 ? { seeds } : {};
    return [name, { ...target.defaults, peers: [{ port }], membership }] as const;
  });
  return { target, members: new Map(members) };
}
