import { formatDuration } from '../../model/parsing/duration.ts';
import { duration } from '../../model/parsing/schemas.ts';
import { defineFault } from '../descriptor.ts';
import { onNode, writeSettings } from '../settings.ts';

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
