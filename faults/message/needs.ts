/** What the faults on one message need of their trigger and of the transport. */
import { isDeliveredAt } from '../../model/sequence/sequence.ts';
import type { Transport, Trigger } from '../../model/sequence/sequence.ts';

export const WOULD_MISREAD = 'the receiver would misread all that follows on the connection';

/** A `misfit` for a fault that acts on a peer's message before it is delivered, and also where `also` says. */
export function needsMessage(
  kind: string,
  ...also: ('on requests' | 'after delivery')[]
): (when: Trigger) => string | undefined {
  return (when) => {
    if (when.kind === 'request') {
      return also.includes('on requests')
        ? undefined
        : `${kind} cannot act at ${when.at}; delay and drop can`;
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
