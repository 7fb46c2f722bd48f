import { formatDuration } from '../../model/parsing/duration.ts';
import { duration } from '../../model/parsing/schemas.ts';
import { isOvertaken } from '../../model/sequence/sequence.ts';
import type { TriggerPoint } from '../../model/sequence/sequence.ts';
import { defineFault } from '../descriptor.ts';
import { needsMessage } from './needs.ts';

/** A message that waits in flight is overtaken by none. */
const IN_FLIGHT: Partial<Record<TriggerPoint, TriggerPoint>> = {
  'before-follower-receive': 'after-leader-send',
  'before-leader-receive': 'after-follower-send',
};

export const delay = defineFault({
  kind: 'delay',
  family: 'message',
  settings: duration.transform((ms) => ({ ms })),
  write: ({ ms }) => formatDuration(ms),
  misfit: needsMessage('delay', 'on requests', 'after delivery'),
  model: (when, transport) =>
    when.kind === 'message' && isOvertaken(when.at, transport) ? 'protocol' : 'network',
  draw: ({ delayMs }) => ({ ms: delayMs() }),
  weaken: (_, when) =>
    when.kind === 'message' ? { when: { ...when, at: IN_FLIGHT[when.at] ?? when.at } } : {},
  detail: ({ delayMs }) => (delayMs === undefined ? undefined : `${delayMs}ms`),
  participle: ({ delayMs }) => `delayed by ${delayMs} ms`,
});
