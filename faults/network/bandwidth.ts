import { formatRate, parseRate, RATE_HINT } from '../../model/parsing/rate.ts';
import { duration, scalar } from '../../model/parsing/schemas.ts';
import { DIRECTIONS, routesOf } from '../../model/routes.ts';
import { defineFault } from '../descriptor.ts';
import { onNode, writeSettings } from '../settings.ts';
import { ROUTE_SETTINGS } from './route-settings.ts';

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
