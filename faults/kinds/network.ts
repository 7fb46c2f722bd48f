/** The faults on a node's links. */
import { z } from 'zod';
import { formatDuration } from '../../model/parsing/duration.ts';
import { ANY_SCALAR, orShort } from '../../model/parsing/json-schema.ts';
import { formatRate, parseRate, RATE_HINT } from '../../model/parsing/rate.ts';
import { duration, mapping, oneOf, reject, scalar, text } from '../../model/parsing/schemas.ts';
import { DIALLINGS, DIRECTIONS, routesOf, type AroundNode, type Groups } from '../../model/routes.ts';
import { defineFault } from '../descriptor.ts';
import type { Draws } from '../draws.ts';
import { NODE_SETTINGS, onNode, settingsOf, writeSettings } from '../settings.ts';

/** A single node may stand for a list of one. */
const nodeList = orShort(
  z.preprocess(
    (nodes) => (Array.isArray(nodes) ? (nodes as unknown[]) : [nodes]),
    z.array(text).min(1, 'expected at least one node'),
  ),
  ANY_SCALAR,
);

/** These narrow a fault to some of its node's routes. */
const ROUTE_SETTINGS = {
  peers: nodeList.optional(),
  direction: oneOf('direction', DIRECTIONS).optional(),
};

type PartitionSettings = (AroundNode | Groups) & { readonly forMs?: number };

/** Cuts the routes around one node, or between groups. */
export const partition = defineFault({
  kind: 'partition',
  family: 'network',
  settings: settingsOf({
    ...NODE_SETTINGS,
    ...ROUTE_SETTINGS,
    node: text.optional(),
    dialled: oneOf('direction', DIALLINGS).optional(),
    groups: z.array(nodeList).min(2, 'expected at least two groups').optional(),
    for: duration.optional(),
  }).transform(({ node, groups, ...rest }, context): PartitionSettings => {
    if (node !== undefined && !groups) return { node, ...rest };
    if (node === undefined && groups && Object.keys(rest).every((key) => key === 'forMs')) {
      return { groups, ...rest };
    }
    return reject(
      context,
      'expected either "node" (with "peers", "direction", "dialled" and "as" if wanted) or "groups"',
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

/** A node is cut off from all or from one, both ways, one way or by who dials; or it has company on its side of a split. */
function drawSides({ random, node: drawNode, nodes }: Draws): AroundNode | Groups {
  const node = drawNode();
  const others = nodes().filter((other) => other !== node);
  const other = random.pick(others);
  // With three nodes, two on one side is just the third cut off.
  if (others.length > 2 && random.chance(0.25)) {
    return { groups: [[node, other], others.filter((rest) => rest !== other)] };
  }
  if (random.chance(0.15)) return { node, dialled: random.pick(DIALLINGS) };
  return {
    node,
    ...(random.chance(0.3) && { peers: [other] }),
    ...(random.chance(0.4) && { direction: random.pick(['in', 'out'] as const) }),
  };
}

/** A workload's traffic lies within this, so a limit ranges from starving the heartbeats to barely felt. */
const MOST_DRAWN_KILOBYTES_A_SECOND = 100;

/** Limits what a node sends to its peers, what it receives from them, or each of the two. */
export const bandwidth = defineFault({
  kind: 'bandwidth',
  family: 'network',
  settings: onNode({
    ...ROUTE_SETTINGS,
    rate: scalar(RATE_HINT, parseRate),
    for: duration.optional(),
  }).transform(({ rate: bytesPerSecond, ...rest }) => ({ ...rest, bytesPerSecond })),
  write: ({ bytesPerSecond, ...rest }) => writeSettings({ ...rest, rate: formatRate(bytesPerSecond) }),
  draw: ({ random, node, durationMs }) => ({
    node: node(),
    bytesPerSecond: 1000 * Math.round(random.logUniform(1, MOST_DRAWN_KILOBYTES_A_SECOND)),
    direction: random.pick(DIRECTIONS),
    forMs: durationMs(),
  }),
  routes: routesOf,
});

/** Delays all that a node sends to its peers. */
export const networkDelay = defineFault({
  kind: 'network-delay',
  family: 'network',
  settings: onNode({ delay: duration, for: duration }).transform(({ delay: ms, ...rest }) => ({
    ...rest,
    ms,
  })),
  write: ({ ms, ...rest }) => writeSettings({ ...rest, delay: formatDuration(ms) }),
  draw: ({ node, delayMs, durationMs }) => ({ node: node(), ms: delayMs(), forMs: durationMs() }),
});

const percent = scalar('a percentage above 0 and up to 100', (typed) => {
  const value = Number(typed.replace(/%$/, ''));
  return value > 0 && value <= 100 ? value : undefined;
});

/** Loses a share of the peer packets that leave a node. */
export const networkLoss = defineFault({
  kind: 'network-loss',
  family: 'network',
  settings: onNode({ percent, for: duration }),
  draw: ({ random, node, durationMs }) => ({
    node: node(),
    percent: random.integer(1, 100),
    forMs: durationMs(),
  }),
});
