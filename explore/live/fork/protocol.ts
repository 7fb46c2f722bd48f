/** What the exploration asks of the supervisor. */

export interface FreezeRequest {
  readonly pid: number;
  /** The addresses of the router's BGP peers. */
  readonly neighbours: readonly string[];
  readonly isIdle: boolean;
}

export interface Frozen {
  readonly pid: number;
  /** For how long the router was traced. It was stopped for no longer. */
  readonly pausedMs: number;
  readonly readyMs: number;
}

export interface RunningClone {
  readonly pid: number;
  /** Its root. */
  readonly folder: string;
  readonly controlSocket: string;
}

export interface ConnectionEnds {
  readonly local: string;
  readonly remote: string;
}

/** Comes with the far end of one of a clone's peerings, ahead of the answer to `clone`. */
export interface PeeringSocketInfo extends ConnectionEnds {
  readonly clonePid: number;
}

export interface SupervisorApi {
  freeze(request: FreezeRequest): Frozen;
  clone(): RunningClone;
  endClone(pid: number): void;
  /** Ends the checkpoint and its clones. Another may then be made. */
  release(): void;
}
