/** What the agent's nemeses ask of the runtime's. These are started as faults are, but no step can name them. */
import type { NodeOperation } from '../model/node-operation.ts';
import type { Route } from '../model/routes.ts';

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
