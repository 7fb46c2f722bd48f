import type { MessageClass } from '../../model/message.ts';
import type { RaftFacts } from '../../model/raft-facts.ts';
import type { RaftMessage } from './raftpb.ts';

export function factsOf(raft: RaftMessage, kind: MessageClass, isPosted: boolean): RaftFacts | undefined {
  switch (kind) {
    case 'append':
      return {
        commit: String(raft.commit),
        base: { index: String(raft.index), term: String(raft.logTerm) },
        // Four workers post at once, on whichever connection is free.
        isUnordered: isPosted || undefined,
      };
    case 'snapshot':
      return (
        raft.snapshot && { base: { index: String(raft.snapshot.index), term: String(raft.snapshot.term) } }
      );
    case 'append-reply':
      // With index 0 it only tells a deposed leader of the new term, although `reject` is not set.
      return raft.reject || raft.index === 0n ? undefined : { accepts: true, matched: String(raft.index) };
    case 'vote-reply':
    case 'heartbeat-reply':
      return raft.reject ? undefined : { accepts: true };
    default:
      return undefined;
  }
}
