import { duration } from '../../model/parsing/schemas.ts';
import { defineFault } from '../descriptor.ts';
import { onNode } from '../settings.ts';

/** Freezes all of a node's processes. */
export const pause = defineFault({
  kind: 'pause',
  family: 'process',
  settings: onNode({ for: duration.optional() }),
  draw: ({ node, durationMs }) => ({ node: node(), forMs: durationMs() }),
  story: { start: '{node} is paused.', end: '{node} runs again.' },
});

/** The page tells it as the end of the pause. */
export const resume = defineFault({ kind: 'resume', family: 'process', settings: onNode({}), story: {} });
