/** What the agent's nemeses ask of the runtime's. These are started as faults are, but no step can name them. */
import type { Route } from '../model/routes.ts';

/**
 * What a runtime can do to a member's processes. Its data stays, and no exit that these cause is a crash.
 *
 *     kill        as a power cut would
 *     shut-down   with the service's stop signal, and a kill after its grace period
 *     revive      starts it again
 *     pause       freezes them all, until `resume`
 */
export type NodeOperation = 'kill' | 'shut-down' | 'revive' | 'pause' | 'resume';

export interface OperationResult {
  /**
   * None if the member was in no state for the operation, which is no error. `kill` and `revive` count its command
   * alone: listing the others first would make a kill miss its moment.
   */
  readonly processes: number;
  /** After `shut-down`. */
  readonly exitCode?: number;
}

/** Does one thing to a member's processes, and is then over. */
export type Operate = { readonly kind: '#operate'; readonly node: string; readonly operation: NodeOperation };

/** Runs a command in a member, and is over when that exits. */
export type RunCommand = {
  readonly kind: '#run-command';
  readonly node: string;
  readonly command: readonly string[];
};

/** Drops all packets on these routes that do not go through the proxy, until it is stopped. */
export type CutBypasses = { readonly kind: '#cut-bypasses'; readonly routes: readonly Route[] };

export type Primitive = Operate | RunCommand | CutBypasses;
