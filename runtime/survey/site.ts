import type { Endpoint } from '../../model/cluster.ts';

/** A process that listens on a port which other containers can reach. */
export interface Listener {
  readonly words: readonly string[];
  readonly environment: Readonly<Record<string, string>>;
  readonly ports: readonly number[];
  /** For each path that was asked for, the text of that file or of those in that folder. */
  readonly files: Readonly<Record<string, Readonly<Record<string, string>>>>;
}

/** What a running container shows of itself. */
export interface Sighting {
  readonly hostname: string;
  readonly addresses: readonly string[];
  readonly listeners: readonly Listener[];
  /** The far ends of its connections. */
  readonly dialled: readonly Endpoint[];
}

/** The first bytes of a connection, in hex. */
export interface Opening extends Endpoint {
  readonly hex: string;
}

/** The user's services, running as written on copies of their data, only to be looked at. */
export interface SurveySite {
  /** The instances that have not ended. */
  running(): Promise<string[]>;
  /** Nothing, if the instance is between two starts. */
  look(instance: string, paths: readonly string[]): Promise<Sighting | undefined>;
  /** Breaks its connections to these endpoints, and takes what it sends when it dials again. */
  overhear(instance: string, endpoints: readonly Endpoint[]): Promise<Opening[]>;
}
