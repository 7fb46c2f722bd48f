import type { Endpoint } from '../../model/cluster.ts';

/** A process that listens on a port which other containers can reach. */
export interface Listener {
  readonly words: readonly string[];
  readonly environment: Readonly<Record<string, string>>;
  readonly ports: readonly number[];
  /** For each path that was asked for, the text of that file or of those in that folder. */
  readonly files: Readonly<Record<string, Readonly<Record<string, string>>>>;
}

export interface ContainerState {
  readonly hostname: string;
  readonly addresses: readonly string[];
  readonly listeners: readonly Listener[];
  /** The far ends of its connections. */
  readonly dialled: readonly Endpoint[];
}

/** The first bytes of a connection, in hex. */
export interface Handshake extends Endpoint {
  readonly hex: string;
}

/** Looks into the user's services while they run as written, on copies of their data. */
export interface Inspector {
  /** The instances that have not ended. */
  running(): Promise<string[]>;
  /** Nothing, if the instance is between two starts. */
  inspect(instance: string, paths: readonly string[]): Promise<ContainerState | undefined>;
  /** Breaks its connections to these endpoints, and takes what it sends when it dials again. */
  captureHandshakes(instance: string, endpoints: readonly Endpoint[]): Promise<Handshake[]>;
}
