/** What the two ways of copying a router, replay and fork, have in common. */
import type { Prefix } from '../model/bgp.ts';
import type { BirdControl } from './clone/control.ts';
import type { Speaker } from './clone/speaker.ts';

/** A router's state at one moment. Whoever made it releases it. */
export interface Checkpoint {
  readonly kind: 'replay' | 'fork';
  /** Starts a copy in which the peering `peer` is established. */
  clone(peer: string, signal: AbortSignal): Promise<Clone>;
}

/** A running BIRD that can reach nothing but us. */
export interface Clone {
  readonly control: BirdControl;
  /** The far ends of its peerings, by protocol name. Only these can show what it exports. */
  readonly speakers: ReadonlyMap<string, Speaker>;
  /** How many routes the peer may announce before it withdraws them, if the clone has a limit. */
  readonly routesAtOnce?: number;
  /** Gives it the checkpoint's routes to this prefix, if it did not start with the whole table. */
  restore?(prefix: Prefix): Promise<void>;
  close(): Promise<void>;
}
