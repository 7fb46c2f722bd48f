/** Finds the members of a program that no target knows, by what they say to each other. */
import type { Codec } from '../../codecs/codec.ts';
import { tcpCodec } from '../../codecs/tcp/index.ts';
import { isCluster, type Candidates, type Recognition } from '../../deployment/detection/recognition.ts';
import type { Target } from '../../targets/target.ts';
import { portsOf } from './inspector.ts';
import { Likeness } from './likeness.ts';
import type { Route, Traffic } from './traffic.ts';

type Heard = Pick<Traffic, 'servers' | 'openings'>;

/**
 * What the members' first bytes prove, the strongest first.
 *
 *     protocol   they are a protocol that only peers speak
 *     carrier    they are one that clients and databases speak too, such as gRPC
 *     unread     no codec knows them
 */
const PROOFS = ['protocol', 'carrier', 'unread'] as const;
export type Proof = (typeof PROOFS)[number];

export interface Reading extends Recognition {
  readonly proof: Proof;
  /** They dial as members do, but which of their own ports is for peers is not known yet. */
  readonly undialled: readonly string[];
}

/** The cluster with the strongest proof, if there is one. Else the one that a capture may yet complete. */
export function recogniseProtocol(heard: Heard, candidates: Candidates): Reading | undefined {
  const readings = candidates.codecs
    .toSorted((one, other) => PROOFS.indexOf(proofOf(one)) - PROOFS.indexOf(proofOf(other)))
    .map((codec) => read(codec, heard, candidates));
  const chosen = readings.find(isCluster) ?? readings.at(-1);
  const better = readings.slice(0, readings.findIndex((reading) => reading === chosen) + 1);
  return chosen && { ...chosen, undialled: [...new Set(better.flatMap(({ undialled }) => undialled))] };
}

function proofOf(codec: Codec): Proof {
  if (codec === tcpCodec) return 'unread';
  return codec.openCall ? 'carrier' : 'protocol';
}

function read(codec: Codec, heard: Heard, candidates: Candidates): Reading {
  const { instances, named, peerPort } = candidates;
  const proof = proofOf(codec);
  const likeness = new Likeness(instances, heard.servers);
  const listensOn = (name: string, port: number): boolean => portsOf(heard.servers.get(name)).includes(port);
  const areNamed = (...names: string[]): boolean => names.every((name) => named?.includes(name));
  const areAlike = (one: string, other: string): boolean =>
    areNamed(one, other) || likeness.doSameJob(one, other);
  const spoken = heard.openings.filter(
    ({ dialer, listener, port, bytes }) =>
      (proof === 'unread' || codec.isOpening?.(bytes) === true) &&
      port === (peerPort ?? port) &&
      (!named || areNamed(dialer) || areNamed(listener)),
  );

  // A client is never dialled back, and a database never dials. But nor may a leader be dialled, so two signs of three suffice.
  const joinsPeers = ({ dialer, listener, port }: Route): boolean => {
    const isMutual = spoken.some((back) => back.dialer === listener && back.listener === dialer);
    const signs = [areAlike(dialer, listener), listensOn(dialer, port), isMutual];
    const isOneProgram = areNamed(dialer, listener) || likeness.runSameProgram(dialer, listener);
    return proof === 'protocol' || (isOneProgram && signs.filter(Boolean).length >= 2);
  };
  const routes = withoutClientPort(spoken.filter(joinsPeers), candidates);

  // A leader, or a member that started late, is taken to listen on its peers' port.
  const peerPortsOf = (name: string): number[] => {
    const own = routes.filter(
      ({ dialer, listener, port }) =>
        listensOn(name, port) && (listener === name || dialer === name || areAlike(name, listener)),
    );
    const dialled = own.filter(({ listener }) => listener === name);
    return [...new Set((proof === 'protocol' && dialled.length > 0 ? dialled : own).map(({ port }) => port))];
  };
  const names = [...heard.servers.keys()].filter((name) => peerPortsOf(name).length > 0);
  const target = targetFor(codec, routes, (port) => names.every((name) => listensOn(name, port)), candidates);
  const members = names.map((name) => {
    const seeds = [
      ...new Set(routes.filter(({ dialer }) => dialer === name).map(({ listener }) => listener)),
    ];
    const peers = peerPortsOf(name)
      .sort((a, b) => a - b)
      .map((port) => ({ port }));
    return [name, { ...target.defaults, peers, membership: seeds.length > 0 ? { seeds } : {} }] as const;
  });
  const undialled = spoken
    .filter(({ dialer, listener }) => proof === 'protocol' || areAlike(dialer, listener))
    .map(({ dialer }) => dialer)
    .filter((name) => !names.includes(name));
  return { target, members: new Map(members), proof, undialled };
}

/** Members may pass their clients' requests on to each other there. It is the peer port only if they use no other. */
function withoutClientPort<Some extends Route>(routes: Some[], { clientPort }: Candidates): Some[] {
  const others = routes.filter(({ port }) => port !== clientPort);
  return others.length > 0 ? others : routes;
}

/** Systems can share a protocol, and a program can borrow one without its clients' interface. */
function targetFor(
  codec: Codec,
  openings: Heard['openings'],
  allListenOn: (port: number) => boolean,
  { targets, fallback }: Candidates,
): Target {
  const fits = ({ codec: own, defaults: { client } }: Target): boolean =>
    openings.some(({ bytes }) => own.isOpening?.(bytes)) && 'port' in client && allListenOn(client.port);
  const target = targets.find(fits) ?? fallback;
  return target.codec === tcpCodec ? { ...target, codec } : target;
}
