import type { MessageClass } from '../../model/message.ts';
import type { RaftFacts } from '../../model/raft-facts.ts';
import type { RaftMessage } from './raftpb.ts';

/** The message's numbers that are already formatted for the trace. */
export type Decimals = Readonly<Record<'index' | 'logTerm' | 'commit', string>>;

export function factsOf(
  raft: RaftMessage,
  { index, logTerm, commit }: Decimals,
  kind: MessageClass,
  isPosted: boolean,
): RaftFacts | undefined {
  switch (kind) {
    case 'append':
      return {
        commit,
        base: { index, term: logTerm },
        // Four workers post at once, on whichever connection is free.
        isUnordered: isPosted || undefined,
      };
    case 'snapshot':
      return (
        raft.snapshot && { base: { index: String(raft.snapshot.index), term: String(raft.snapshot.term) } }
      );
    case 'append-reply':
      // With index 0 it only tells a deposed leader of the new term, although `reject` is not set.
      return raft.reject || raft.index === 0n ? undefined : { accepts: true, matched: index };
    case 'vote-reply':
    case 'heartbeat-reply':
      return raft.reject ? undefined : { accepts: true };
    default:
      return undefined;
  }
}
