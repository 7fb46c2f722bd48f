export const RUNTIMES = ['docker', 'local'] as const;

export type RuntimeName = (typeof RUNTIMES)[number];

/** The cluster's own timers, by which our deadlines and the fuzzer's times are scaled. */
export interface Timeouts {
  readonly heartbeatMs: number;
  readonly electionMs: number;
}

export interface Endpoint {
  readonly address: string;
  readonly port: number;
}

/** One way in which one member can dial another: one network, one peer port. */
export interface Link {
  readonly dialer: string;
  readonly listener: string;
  readonly dialerAddress: string;
  /** Where the dialer believes that it connects. */
  readonly peer: Endpoint;
  /**
   * Where it really connects. The port is the link's own, so it tells the proxy who dialled whom;
   * the proxy dials the listener on the same port, which tells the listener's rules whom to show.
   */
  readonly proxy: Endpoint;
}

/** A member's client port on one network, where that goes through the proxy. */
export interface ClientLink {
  readonly node: string;
  readonly member: Endpoint;
  /** As with a link, the proxy dials the member on this same port, which its rules let through. */
  readonly proxy: Endpoint;
  /** Set if it leads to the member's loopback. The member's rules send only the agent's own clients this way. */
  readonly toLoopback?: boolean;
}

/** Where a port of a service can be reached from outside the cluster. */
export interface PublishedAddress {
  readonly service: string;
  readonly port: number;
  /** `HOST:PORT` */
  readonly address: string;
}

/** What a running cluster tells a new member, which has to be started with it. The keys are the system's own. */
export type Joining = Readonly<Record<string, string>>;
