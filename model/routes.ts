/** Which way traffic is cut or limited, as data: who cannot hear whom. */
import type { NodeReference } from './sequence/node-reference.ts';

/** As seen from the node: what it receives, what it sends, or both. */
export const DIRECTIONS = ['in', 'out', 'both'] as const;

/** As seen from the node: the connections that others dial to it, or those that it dials. */
export const DIALLINGS = ['in', 'out'] as const;

export type AroundNode = {
  readonly node: NodeReference;
  /** All other nodes if absent. */
  readonly peers?: readonly NodeReference[];
  readonly direction?: (typeof DIRECTIONS)[number];
  /** Any connection if absent. */
  readonly dialled?: (typeof DIALLINGS)[number];
};

/** Two nodes are parted if they share no group. A node in no group is parted from nobody, and so is a bridge. */
export type Groups = {
  readonly groups: readonly (readonly NodeReference[])[];
};

/** All that one node sends to another. */
export interface Route {
  readonly from: string;
  readonly to: string;
  /** Narrows it to the peer connections that this one of the two dialled. */
  readonly dialer?: string;
}

export function includesRoute(routes: readonly Route[], { from, to, dialer }: Route): boolean {
  return routes.some(
    (route) => route.from === from && route.to === to && (route.dialer ?? dialer) === dialer,
  );
}

export function routesOf(selection: AroundNode | Groups, nodes: readonly string[]): Route[] {
  return nodes
    .flatMap((from) => nodes.map((to) => ({ from, to })))
    .filter((route) => route.from !== route.to && isSelected(route, selection))
    .map((route) => narrowed(route, selection));
}

function narrowed(route: Route, selection: AroundNode | Groups): Route {
  if ('groups' in selection || selection.dialled === undefined) return route;
  const peer = route.from === selection.node ? route.to : route.from;
  return { ...route, dialer: selection.dialled === 'in' ? peer : selection.node };
}

function isSelected({ from, to }: Route, selection: AroundNode | Groups): boolean {
  if ('groups' in selection) {
    const share = (...nodes: string[]): boolean =>
      selection.groups.some((group) => nodes.every((node) => group.includes(node)));
    return share(from) && share(to) && !share(from, to);
  }
  const { node, peers, direction } = selection;
  const isPeer = (other: string): boolean => peers?.includes(other) ?? true;
  return (
    (from === node && direction !== 'in' && isPeer(to)) ||
    (to === node && direction !== 'out' && isPeer(from))
  );
}
