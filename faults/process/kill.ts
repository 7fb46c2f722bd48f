import { duration } from '../../model/parsing/schemas.ts';
import { defineFault } from '../descriptor.ts';
import { onNode } from '../settings.ts';

/** Kills a node, and keeps it down. */
export const kill = defineFault({
  kind: 'kill',
  family: 'process',
  settings: onNode({ for: duration.optional() }),
  draw: ({ node, durationMs }) => ({ node: node(), forMs: durationMs() }),
  story: { start: '{node} is killed.', end: '{node} is started again.' },
  takesNodeDown: true,
});

/** Starts a node that is down. The page tells it as the end of the kill. */
export const start = defineFault({ kind: 'start', family: 'process', settings: onNode({}), story: {} });
