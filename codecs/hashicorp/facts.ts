import type { RaftFacts } from '../../model/raft-facts.ts';
import type { Struct } from './msgpack.ts';

/** An AppendEntries that is a heartbeat has a commit index of 0, which says nothing. */
export function requestFacts(turn: number, isAppend: boolean, body: Struct): RaftFacts {
  if (!isAppend) return { turn };
  const decimal = (name: string): string => String(body.integer(name));
  return {
    turn,
    commit: decimal('LeaderCommitIndex'),
    base: { index: decimal('PrevLogEntry'), term: decimal('PrevLogTerm') },
  };
}

export function responseFacts(turn: number, error: string, body: Struct): RaftFacts {
  return { turn, accepts: (error === '' && (body.flag('Success') || body.flag('Granted'))) || undefined };
}
