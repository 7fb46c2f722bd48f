import type { Fields, MessageClass } from '../../model/message.ts';
import type { RaftFacts } from '../../model/raft-facts.ts';

/** A heartbeat is acknowledged whatever its term, so that reply accepts nothing. */
export function factsOf(kind: MessageClass, term: bigint | undefined, fields: Fields): RaftFacts | undefined {
  switch (kind) {
    case 'append':
    case 'empty-append':
      return {
        commit: String(fields.commitIndex),
        base: { index: String(fields.prevIndex), term: String(fields.prevTerm) },
      };
    case 'append-reply': {
      // A follower repeats its acknowledgement without a request, so a new leader may get one for an earlier leader's append.
      const isOfThisTerm = fields.code === 0 && fields.acceptTerm === String(term);
      return isOfThisTerm ? { accepts: true, matched: String(fields.acceptIndex) } : undefined;
    }
    case 'vote-reply':
      return fields.granted === 0 ? undefined : { accepts: true };
    default:
      return undefined;
  }
}
