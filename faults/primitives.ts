/** What the agent's nemeses ask of the runtime's. These are started as faults are, but no step can name them. */
import type { Joining } from '../model/cluster.ts';
import type { Route } from '../model/routes.ts';

/**
 * What a runtime can do to a member's processes. Its data stays, and no exit that these cause is a crash.
 *
 *     kill        with SIGKILL, which loses nothing that they have written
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
  /** It is given up after this long, and then has no exit status. */
  readonly limitMs: number;
};

/** Drops all packets on these routes that do not go through the proxy, until it is stopped. */
export type CutBypasses = { readonly kind: '#cut-bypasses'; readonly routes: readonly Route[] };

/**
 * Kills a member as `kill` does, if it runs, and loses what it had not synced: all of that, or with `seed` a part. It is
 * over once the member could be started on what is left.
 */
export type CutPower = { readonly kind: '#cut-power'; readonly node: string; readonly seed?: number };

/** `path` is a glob as in a file trigger. `seed` chooses the file among those that match, and what is not given. */
export type DataChange =
  | { readonly change: 'wipe' }
  | { readonly change: 'flip-bit'; readonly path?: string; readonly offset?: number; readonly seed: number }
  | { readonly change: 'cut-tail'; readonly path?: string; readonly bytes?: number; readonly seed: number };

/** Changes the data of a member that is down. */
export type AlterData = { readonly kind: '#alter-data'; readonly node: string } & DataChange;

/** What is absent stays as it was. */
export type LaunchChange = {
  readonly image?: string;
  /** In place of the service's `command`. */
  readonly command?: readonly string[];
  /** In place of the program that the service runs, with the same arguments. */
  readonly program?: string;
  /** For `Target.launchToJoin`. */
  readonly joining?: Joining;
};

/** Changes how a member that is down is started, until the run of the cluster ends. Its data and addresses stay. */
export type Relaunch = { readonly kind: '#relaunch'; readonly node: string } & LaunchChange;

export type Primitive = Operate | RunCommand | CutBypasses | CutPower | AlterData | Relaunch;
