import { defineFault } from '../descriptor.ts';
import { onNode } from '../settings.ts';

/** Kills a node, and starts it again at once. */
export const restart = defineFault({
  kind: 'restart',
  family: 'process',
  settings: onNode({}),
  draw: ({ node }) => ({ node: node() }),
  story: { start: '{node} is killed for a restart.', end: '{node} is started again.' },
  takesNodeDown: true,
});

/** Sends a node its stop signal, and starts it again once it has exited. */
export const gracefulRestart = defineFault({
  ...restart,
  kind: 'graceful-restart',
  story: { start: '{node} is asked to stop.', end: '{node} is started again.' },
});
