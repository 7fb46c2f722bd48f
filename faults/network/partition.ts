import { z } from 'zod';
import { duration, mapping, reject, text } from '../../model/parsing/schemas.ts';
import { routesOf } from '../../model/routes.ts';
import type { AroundNode, Groups } from '../../model/routes.ts';
import { defineFault } from '../descriptor.ts';
import type { Draws } from '../draws.ts';
import { NODE_SETTINGS, settingsOf } from '../settings.ts';
import { nodeList, ROUTE_SETTINGS } from './route-settings.ts';

type PartitionSettings = (AroundNode | Groups) & { readonly forMs?: number };

/** Cuts the routes around one node, or between groups. */
export const partition = defineFault({
  kind: 'partition',
  family: 'network',
  settings: settingsOf({
    ...NODE_SETTINGS,
    ...ROUTE_SETTINGS,
    node: text.optional(),
    groups: z.array(nodeList).min(2, 'expected at least two groups').optional(),
    for: duration.optional(),
  }).transform(({ node, groups, ...rest }, context): PartitionSettings => {
    if (node !== undefined && !groups) return { node, ...rest };
    if (node === undefined && groups && Object.keys(rest).every((key) => key === 'forMs')) {
      return { groups, ...rest };
    }
    return reject(
      context,
      'expected either "node" (with "peers", "direction" and "as" if wanted) or "groups"',
    );
  }),
  draw: (draws) => ({ ...drawSides(draws), forMs: draws.durationMs() }),
  routes: routesOf,
});

/** Ends the partitions and bandwidth limits that name `node`, or all of them. */
export const reconnect = defineFault({
  kind: 'reconnect',
  family: 'network',
  settings: mapping({ node: text.optional() })
    .nullable()
    .transform((settings) => settings ?? {}),
  story: { start: 'Partitions and bandwidth limits {place} end.' },
});

/** A node is cut off from all or from one, both ways or one way; or it has company on its side of a split. */
function drawSides({ random, node: drawNode, nodes }: Draws): AroundNode | Groups {
  const node = drawNode();
  const others = nodes().filter((other) => other !== node);
  const other = random.pick(others);
  // With three nodes, two on one side is just the third cut off.
  if (others.length > 2 && random.chance(0.25)) {
    return { groups: [[node, other], others.filter((rest) => rest !== other)] };
  }
  return {
    node,
    ...(random.chance(0.3) && { peers: [other] }),
    ...(random.chance(0.4) && { direction: random.pick(['in', 'out'] as const) }),
  };
}
