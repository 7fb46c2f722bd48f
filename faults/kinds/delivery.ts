/** The faults that change when, and how often, one message is delivered. */
import type { MessageClass } from '../../model/message.ts';
import { formatDuration } from '../../model/parsing/duration.ts';
import { duration, oneOf } from '../../model/parsing/schemas.ts';
import { classAt, DROP_METHODS, isDeliveredAt, isOvertaken } from '../../model/sequence/sequence.ts';
import type { DropMethod, Transport, Trigger, TriggerPoint } from '../../model/sequence/sequence.ts';
import { defineFault } from '../descriptor.ts';
import { optionalSettings, repeats, settingsOf } from '../settings.ts';

const WOULD_MISREAD = 'the receiver would misread all that follows on the connection';

/** A `misfit` for a fault that acts on a peer's message before it is delivered, and also where `also` says. */
export function needsMessage(
  kind: string,
  ...also: ('on requests' | 'on files' | 'after delivery')[]
): (when: Trigger) => string | undefined {
  return (when) => {
    if (when.kind === 'request') {
      return also.includes('on requests')
        ? undefined
        : `${kind} cannot act at ${when.at}; delay and drop can`;
    }
    if (when.kind === 'file') {
      return also.includes('on files') ? undefined : `${kind} cannot act at ${when.at}; delay can`;
    }
    if (when.kind !== 'message') return `${kind} needs a message to act on: give the step an "at"`;
    if (also.includes('after delivery') || !isDeliveredAt(when.at)) return undefined;
    return `${kind} cannot act at ${when.at}, where the message is already delivered`;
  };
}

export function obstacleToOvertaking({ allowsOvertaking }: Transport): string | undefined {
  if (allowsOvertaking) return undefined;
  return `this protocol lets no message overtake another: ${WOULD_MISREAD}. A delay or a plain hold keeps the order`;
}

export function obstacleToCopying({ allowsDuplicates }: Transport): string | undefined {
  return allowsDuplicates ? undefined : `this protocol allows no duplicate: ${WOULD_MISREAD}`;
}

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
  misfit: needsMessage('delay', 'on requests', 'on files', 'after delivery'),
  model: (when, transport) =>
    when.kind === 'message' && isOvertaken(when.at, transport) ? 'protocol' : 'network',
  draw: ({ delayMs }) => ({ ms: delayMs() }),
  weaken: (_, when) =>
    when.kind === 'message' ? { when: { ...when, at: IN_FLIGHT[when.at] ?? when.at } } : {},
  detail: ({ delayMs }) => (delayMs === undefined ? undefined : `${delayMs}ms`),
  participle: ({ delayMs }) => `delayed by ${delayMs} ms`,
});

/** Loses the message in the way that the codec chooses, unless `by` says how. */
export const drop = defineFault({
  kind: 'drop',
  family: 'message',
  settings: oneOf('way to drop', DROP_METHODS)
    .nullable()
    .transform((by): { by?: DropMethod } => (by ? { by } : {})),
  write: ({ by }) => by,
  misfit: needsMessage('drop', 'on requests'),
  model: (when, { dropModel }, settings) => (settings?.by || when.kind === 'request' ? 'network' : dropModel),
  draw: () => ({}),
  // A reset loses the message too, and any network can make one.
  weaken: ({ by = 'reset' }) => ({ settings: { by } }),
  participle: () => 'dropped',
});

/** Delivers the message again, `ms` after the first time. */
export const duplicate = defineFault({
  kind: 'duplicate',
  family: 'message',
  settings: duration.nullable().transform((ms) => ({ ms: ms ?? 0 })),
  write: ({ ms }) => (ms > 0 ? formatDuration(ms) : undefined),
  misfit: needsMessage('duplicate'),
  obstacle: (_, transport) => obstacleToCopying(transport),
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

const DEFAULT_LIMIT_MS = 1000;
const MOST_DRAWN_OVERTAKERS = 4;

/** Lets `behind` later messages of its connection go first, or as many as come in `forMs`. */
export const reorder = defineFault({
  kind: 'reorder',
  family: 'message',
  settings: optionalSettings(
    settingsOf({ behind: repeats.default(1), for: duration.default(DEFAULT_LIMIT_MS) }),
    'behind',
  ),
  misfit: needsMessage('reorder'),
  obstacle: (_, transport) => obstacleToOvertaking(transport),
  model: 'protocol',
  draw: ({ random, space }) => ({
    behind: random.integer(1, MOST_DRAWN_OVERTAKERS),
    forMs: space.timeouts.electionMs,
  }),
  detail: ({ overtakenBy }) => (overtakenBy === undefined ? undefined : `behind ${overtakenBy}`),
  participle: () => 'overtaken',
});
