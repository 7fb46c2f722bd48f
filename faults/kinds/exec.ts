import { duration, flag, program } from '../../model/parsing/schemas.ts';
import { defineFault } from '../descriptor.ts';
import { onNode } from '../settings.ts';

/** A round waits for the command, so it needs an end. */
const DEFAULT_LIMIT_MS = 60_000;

/** Runs a command inside a node's service. */
export const exec = defineFault({
  kind: 'exec',
  family: 'process',
  settings: onNode({ command: program, wait: flag.optional(), for: duration.default(DEFAULT_LIMIT_MS) }),
  namesProgram: () => true,
  story: { start: 'A command runs on {node}.', end: 'The command on {node} ends.' },
});
