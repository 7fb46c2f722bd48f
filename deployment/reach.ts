/** What `x-conan.reach` lets a run reach outside itself. */
import { isIPv4 } from 'node:net';
import { isAbsolute } from 'node:path';
import { portNumber, scalar } from '../model/parsing/schemas.ts';

export interface Destination {
  /** A name or an IPv4 address. */
  readonly host: string;
  readonly port: number;
  readonly protocol: 'tcp' | 'udp';
}

export interface ResolvedDestination extends Destination {
  readonly addresses: readonly string[];
}

/** A server, or the path of a socket that a service mounts. */
export type Reached = Destination | string;

const DESTINATION = /^(?<host>\w[\w.-]*):(?<port>\d+)(?<udp>\/udp)?$/;

export const reachedSchema = scalar<Reached>('HOST:PORT, HOST:PORT/udp or the path of a socket', (typed) => {
  if (isAbsolute(typed)) return typed;
  const { host, port, udp } = DESTINATION.exec(typed.replace(/\/tcp$/, ''))?.groups ?? {};
  const { data: number } = portNumber.safeParse(port);
  if (host === undefined || number === undefined || !isHost(host)) return undefined;
  return { host, port: number, protocol: udp ? 'udp' : 'tcp' };
});

function isHost(host: string): boolean {
  return isIPv4(host) || !/^[\d.]+$/.test(host);
}

export function isDestination(reached: Reached): reached is Destination {
  return typeof reached !== 'string';
}
