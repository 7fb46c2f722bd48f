/** The nemeses for a node's processes. */
import { kill, start } from '../../faults/process/kill.ts';
import { pause, resume } from '../../faults/process/pause.ts';
import { gracefulRestart, restart } from '../../faults/process/restart.ts';
import { nemesisFor } from './context.ts';

export const PROCESS_NEMESES = [
  nemesisFor(restart, ({ node }, { processesOf, lifetime }) => processesOf(node).restart('kill', lifetime)),
  nemesisFor(gracefulRestart, ({ node }, { processesOf, lifetime }) => {
    // A node that shuts down has things to say, such as who is to lead next, so its messages must not wait for its exit.
    lifetime.tookHold();
    return processesOf(node).restart('shut-down', lifetime);
  }),
  nemesisFor(kill, ({ node }, { processesOf, lifetime }) => processesOf(node).hold('kill', lifetime)),
  nemesisFor(start, ({ node }, { processesOf }) => processesOf(node).start()),
  nemesisFor(pause, ({ node }, { processesOf, lifetime }) => processesOf(node).hold('pause', lifetime)),
  nemesisFor(resume, ({ node }, { processesOf }) => processesOf(node).resume()),
];
