/** The faults that take a node's processes away, give them back, or add one. */
import { commandLine, duration, flag, program, scalar, text } from '../../model/parsing/schemas.ts';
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

/** It becomes part of the path of a request to the engine. */
const imageName = scalar('the name of an image', (typed) =>
  /^\w[\w.:@-]*(\/\w[\w.:@-]*)*$/.test(typed) ? typed : undefined,
);

/** Kills a node, and starts it again at once: as it was, or from now on with another image, command or program. */
export const restart = defineFault({
  kind: 'restart',
  family: 'process',
  settings: onNode({
    image: imageName.optional(),
    command: commandLine.optional(),
    program: text.optional(),
  }),
  namesProgram: (settings) => (settings.image ?? settings.command ?? settings.program) !== undefined,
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

/** A round waits for the command, so it needs an end. */
const LONGEST_COMMAND_MS = 60_000;

/** Runs a command inside a node's service. */
export const exec = defineFault({
  kind: 'exec',
  family: 'process',
  settings: onNode({ command: program, wait: flag.optional(), for: duration.default(LONGEST_COMMAND_MS) }),
  namesProgram: () => true,
  story: { start: 'A command runs on {node}.', end: 'The command on {node} ends.' },
});
