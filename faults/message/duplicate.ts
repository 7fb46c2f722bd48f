import type { MessageClass } from '../../model/message.ts';
import { formatDuration } from '../../model/parsing/duration.ts';
import { duration } from '../../model/parsing/schemas.ts';
import { classAt } from '../../model/sequence/sequence.ts';
import { defineFault } from '../descriptor.ts';
import { needsMessage, WOULD_MISREAD } from './needs.ts';

/** Delivers the message again, `ms` after the first time. */
export const duplicate = defineFault({
  kind: 'duplicate',
  family: 'message',
  settings: duration.nullable().transform((ms) => ({ ms: ms ?? 0 })),
  write: ({ ms }) => (ms > 0 ? formatDuration(ms) : undefined),
  misfit: needsMessage('duplicate'),
  obstacle: (_, { allowsDuplicates }) =>
    allowsDuplicates ? undefined : `this protocol allows no duplicate: ${WOULD_MISREAD}`,
  model(when) {
    const isNamed = when.kind === 'message' && when.message !== undefined;
    return isNamed && !isDeduplicated(classAt(when) ?? 'other') ? 'forged' : 'protocol';
  },
  draw: ({ random, delayMs }) => ({ ms: random.chance(0.5) ? 0 : delayMs() }),
  detail: ({ delayMs }) => (delayMs === undefined ? undefined : `${delayMs}ms`),
  participle: () => 'duplicated',
});

/** Raft does not deduplicate what is forwarded for a client, and promises nothing about messages that are not its own. */
export function isDeduplicated(message: MessageClass): boolean {
  return message !== 'proposal' && message !== 'other';
}
