/** The messages to and from the explorer process. They are serialised, so they are plain data. */
import type { Checkpoint } from '../checkpoint.ts';
import type { PrefixRules } from '../oracle/rules.ts';
import type { ExplorationResult } from '../result.ts';

export const CHECKPOINTS = ['replay', 'fork'] as const satisfies Checkpoint['kind'][];
export const PRIORITIES = ['idle', 'normal'] as const;

export interface LiveRouterOptions {
  /** The service, in a running `up`, whose router is explored. */
  readonly router?: string;
  /** Picks among several running `up`s, by its folder. */
  readonly out?: string;
  /** The control socket of any running BIRD. */
  readonly birdSocket?: string;
  /** `replay` unless given, which only asks the router questions. */
  readonly checkpoint?: (typeof CHECKPOINTS)[number];
  /** Explores again and again, with this pause between, until the signal aborts. */
  readonly watchMs?: number;
  /** `idle` unless given, so that the router never waits for the CPU because of us. */
  readonly priority?: (typeof PRIORITIES)[number];
}

export interface ExplorerRequest extends LiveRouterOptions {
  readonly peer: string;
  /** In place of the file that the router's command line names. */
  readonly birdConfig?: string;
  /** In place of the router's own. */
  readonly table?: string;
  readonly rules: PrefixRules;
}

/** A checkpoint was taken. */
export interface CheckpointEvent {
  readonly kind: 'checkpoint';
  readonly checkpoint: Checkpoint['kind'];
  readonly prefixes: number;
  /** How many of the peer's routes there are to start from. */
  readonly observed: number;
  readonly readyMs: number;
  /** For `fork`: for how long at most the router stood still. */
  readonly pausedMs?: number;
}

export type ExplorerEvent = CheckpointEvent | ({ readonly kind: 'exploration' } & ExplorationResult);

export type ExplorerMessage =
  | ExplorerEvent
  | { readonly kind: 'warning'; readonly text: string }
  | { readonly kind: 'failure'; readonly text: string; readonly isBadInput: boolean };
